// `scopes` and `variables`, and the requests that assign.

#include "ui_dap/requests/handlers.hpp"
#include "ui_dap/state/scopes.hpp"

namespace warpsight::dap {

Json on_scopes(Exchange& exchange) {
  auto& debuggee = exchange.debuggee();
  auto scopes = Json::array();
  for (auto& scope : scopes_of(debuggee.scope_of(exchange.arguments().required_integer("frameId")))) {
    scopes.push_back({{"name", scope.name},
                      {"expensive", scope.expensive},
                      {"variablesReference", debuggee.variables.add(std::move(scope.rows))}});
    if (!scope.hint.empty()) scopes.back()["presentationHint"] = scope.hint;
  }
  return {{"scopes", scopes}};
}

Json on_variables(Exchange& exchange) {
  const auto& arguments = exchange.arguments();
  const Page page{static_cast<std::uint64_t>(arguments.integer("start").value_or(0)),
                  static_cast<std::uint64_t>(arguments.integer("count").value_or(0))};
  return {{"variables", exchange.debuggee().variables.children(arguments.required_integer("variablesReference"), page,
                                                               arguments.text("filter").value_or(""))}};
}

Json on_set_variable(Exchange& exchange) {
  const auto& arguments = exchange.arguments();
  Json variable;
  exchange.perform([&] {
    variable = exchange.debuggee().variables.assign(arguments.required_integer("variablesReference"),
                                                    arguments.required_text("name"), arguments.required_text("value"));
  });
  return as_result(variable, "value");
}

Json on_set_expression(Exchange& exchange) {
  auto& debuggee = exchange.debuggee();
  const auto& arguments = exchange.arguments();
  const auto expression = arguments.required_text("expression");
  Json variable;
  exchange.perform([&] {
    const auto scope = debuggee.scope_of(arguments.integer("frameId"));
    assigner_for(scope, expression)(arguments.required_text("value"));
    variable = debuggee.variables.describe(expression_row(scope, expression));
  });
  return as_result(variable, "value");
}

}  // namespace warpsight::dap
