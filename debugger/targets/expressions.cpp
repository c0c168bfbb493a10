#include "debugger/targets/expressions.hpp"

#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"

namespace warpsight::gdb {

std::string expression_for(const Focus& thread, std::string_view expression) {
  return std::holds_alternative<GpuFocus>(thread) ? dialect::with_device_casts(expression) : std::string(expression);
}

std::string truth_of(std::string_view condition) { return fmt::format("({}) ? 1 : 0", condition); }

std::vector<Evaluation> evaluate(Link& link, const std::vector<Context>& contexts, const std::string& expression,
                                 char format, Mode mode) {
  std::vector<Future<mi::Reply>> replies;
  replies.reserve(contexts.size());
  for (const auto& context : contexts) {
    const auto text = expression_for(context.focus, expression);
    replies.push_back(link.ask(
        context,
        format == 0 ? dialect::evaluation(text) : mi::Command::console(fmt::format("output/{} {}", format, text)),
        mode));
  }
  std::vector<Evaluation> results;
  results.reserve(contexts.size());
  for (const auto& future : replies) {
    const auto& reply = future.get();
    if (reply.ok()) {
      results.emplace_back(reply["value"] ? reply["value"].string() : reply.output);
    } else {
      results.emplace_back(Refusal(reply.error()));
    }
  }
  return results;
}

void assign(Link& link, const Context& context, const std::string& expression, const std::string& value) {
  const auto command =
      mi::Command::console(fmt::format("set var {} = {}", expression_for(context.focus, expression), value));
  const auto reply = link.act(context, command, Effect::changes, Mode::computing).get();
  link.advance_epoch();
  dialect::checked(reply);
}

std::string type_of(Link& link, const Context& context, const std::string& expression) {
  constexpr std::string_view label = "type = ";
  const auto reply = link.ask(context, mi::Command::console("whatis " + expression)).get();
  const auto text = trim(dialect::checked(reply).output);
  return std::string(text.substr(text.starts_with(label) ? label.size() : 0));
}

std::vector<Local> locals(Link& link, const Context& context) {
  const auto types = link.ask(context, mi::Command("-stack-list-variables --simple-values"));
  const auto values = link.ask(context, mi::Command("-stack-list-variables --all-values"));
  std::vector<Local> found;
  for (const auto variable : dialect::checked(values.get())["variables"]) {
    found.push_back({variable["name"].string(), {}, variable["value"].string(), static_cast<bool>(variable["arg"])});
  }
  auto local = found.begin();
  for (const auto variable : types.get()["variables"]) {
    if (local != found.end()) local++->type = variable["type"].string();
  }
  return found;
}

std::string query(Link& link, const Context& context, const std::string& line, Mode mode) {
  link.wait_until_free();
  if (link.is_executing()) throw Error(std::string(running_message));
  const auto reply = link.ask_afresh(context, mi::Command::console(line), mode).get();
  if (!reply.ok()) throw Refusal(reply.error()).after(reply.output);
  return reply.output;
}

std::optional<HistoryValue> history_value_in(std::string_view printed) {
  const auto equals = printed.find(" = ");
  if (!printed.starts_with('$') || equals == std::string_view::npos) return std::nullopt;
  return HistoryValue{std::string(printed.substr(0, equals)), std::string(trim(printed.substr(equals + 3)))};
}

}  // namespace warpsight::gdb
