#include "debugger/targets/expressions.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"
#include "debugger/targets/reservations.hpp"

namespace warpsight::gdb {
namespace {

// MI gives only the address of a reference: "@0x7ffc". Empty if the reply is of anything else.
std::optional<mi::Command> referent_query(Link& link, const Focus& thread, const std::string& expression,
                                          const mi::Reply& reply) {
  const auto value = reply["value"].text();
  const auto address = value.starts_with("@0x") ? parse_unsigned(value.substr(1)) : std::nullopt;
  if (!address) return std::nullopt;
  // cuda-gdb can't take the address of a reference that lies in local memory (13.0).
  if (std::holds_alternative<GpuFocus>(thread))
    return mi::Command::console(fmt::format("output ({})", expression_for(thread, expression)));
  if (is_gpu_address(link, *address)) return std::nullopt;
  // A call in the expression is not made again.
  return dialect::evaluation(fmt::format("*(__typeof__(&({}))){:#x}", expression, *address));
}

// `output` gives a reference as "(float &) @0x400: 1.5".
std::string referent_in(const mi::Reply& reply) {
  if (reply["value"]) return reply["value"].string();
  const auto colon = reply.output.find(": ", reply.output.find("@0x"));
  return reply.output.substr(colon != std::string::npos ? colon + 2 : 0);
}

}  // namespace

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
  std::map<std::size_t, Future<mi::Reply>> referents;
  for (std::size_t at = 0; at < contexts.size(); ++at) {
    if (const auto query = referent_query(link, contexts[at].focus, expression, replies[at].get()))
      referents[at] = link.ask(contexts[at], *query, mode);
  }
  std::vector<Evaluation> results;
  results.reserve(contexts.size());
  for (std::size_t at = 0; at < contexts.size(); ++at) {
    const auto& reply = replies[at].get();
    if (!reply.ok()) {
      results.emplace_back(Refusal(reply.error()));
    } else if (!reply["value"]) {
      results.emplace_back(reply.output);
    } else {
      // A reference's address is still of use where its value can't be read.
      const bool has_referent = referents.contains(at) && referents[at].get().ok();
      auto value = has_referent ? referent_in(referents[at].get()) : reply["value"].string();
      // Threads that are asked together have one type, so the first's answer serves for all.
      results.emplace_back(with_floats_unwrapped(link, contexts[0], expression, std::move(value)));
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

std::string resolved_type_of(Link& link, const Context& context, const std::string& expression) {
  return dialect::checked(link.ask(context, mi::Command::console("ptype/rmt " + expression)).get()).output;
}

arrays::DeclaredType declared_type_of(Link& link, const Context& context, const std::string& expression) {
  auto type = arrays::parse_declared_type(type_of(link, context, expression));
  if (arrays::element_type(type.base)) return type;
  try {
    return arrays::parse_declared_type(resolved_type_of(link, context, expression));
  } catch (const Refusal&) {
    return type;  // A recording may hold only the first answer.
  }
}

std::string whole_value_of(Link& link, const Context& context, const std::string& expression) {
  const auto line =
      "with print max-depth unlimited -- with print static-members off -- with print repeats unlimited -- "
      "with print elements 64 -- with print raw-values on -- with max-value-size unlimited -- output " +
      expression;
  return dialect::checked(link.ask(context, mi::Command::console(line)).get()).output;
}

std::string with_floats_unwrapped(Link& link, const Context& context, const std::string& expression,
                                  std::string value) {
  if (!arrays::may_hold_wrapped_floats(value)) return value;
  try {
    return arrays::unwrap_floats(value, declared_type_of(link, context, expression));
  } catch (const Refusal&) {
    return value;
  }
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
  for (auto each = found.begin(); each != found.end(); ++each) {
    // An outer variable that an inner one hides can't be asked about by name.
    const bool is_hidden = std::ranges::find(found, each->name, &Local::name) != each;
    each->value = is_hidden ? arrays::unwrap_floats(each->value, arrays::parse_declared_type(each->type))
                            : with_floats_unwrapped(link, context, each->name, each->value);
  }
  return found;
}

bool has_locals(Link& link, const Context& context) {
  const auto reply = link.ask(context, mi::Command("-stack-list-variables --no-values")).get();
  return static_cast<bool>(dialect::checked(reply)["variables"].first());
}

std::string query(Link& link, const Context& context, const std::string& line, Mode mode) {
  link.wait_until_free();
  if (link.is_executing()) throw Error(std::string(running_message));
  const auto reply = link.ask_afresh(context, mi::Command::console(line), mode).get();
  if (!reply.ok()) throw Refusal(reply.error()).after(reply.output);
  return reply.output;
}

std::string query_large(Link& link, const Context& context, const std::string& line, Mode mode) {
  return query(link, context, "with max-value-size unlimited -- " + line, mode);
}

std::optional<HistoryValue> history_value_in(std::string_view printed) {
  const auto equals = printed.find(" = ");
  if (!printed.starts_with('$') || equals == std::string_view::npos) return std::nullopt;
  return HistoryValue{std::string(printed.substr(0, equals)), std::string(trim(printed.substr(equals + 3)))};
}

}  // namespace warpsight::gdb
