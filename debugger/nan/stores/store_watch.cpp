#include "debugger/nan/stores/store_watch.hpp"

#include <chrono>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/machine/processor.hpp"
#include "debugger/nan/stores/tool_images.hpp"

namespace warpsight::nan {
namespace {

// The library lies beside the real compute-sanitizer, for which a toolkit's bin folder has a link or a script.
std::string find_sanitizer_library(Machine& machine) {
  const auto program = machine.require_tool("compute-sanitizer");
  constexpr auto script = R"sh(bin=$(dirname "$(readlink -f "$0")")
for folder in "$bin" "$bin/../compute-sanitizer" "$bin/../lib/x86_64-linux-gnu" "$bin/../lib/nvidia-cuda-toolkit/compute-sanitizer"; do
  [ -f "$folder/libsanitizer-public.so" ] && readlink -f "$folder/libsanitizer-public.so" && break
done)sh";
  const auto path = machine.run({{"sh", "-c", script, program}}).output;
  if (path.empty())
    fail("--nan needs libsanitizer-public.so, which comes with compute-sanitizer, but {} has none beside it.", program);
  return std::string(trim(path));
}

}  // namespace

// A program on the machine that relays FIFOs, seen as lines.
class StoreWatch::Connection {
 public:
  Connection(Machine& machine, const Invocation& relay)
      : relay_(machine.start(relay, {[this](std::string_view bytes) { receive(bytes); }, [](std::string_view) {}})) {
    tasks_.spawn([this] {
      try {
        relay_->exited().get();
      } catch (const Error&) {
        // A lost link ends the job too, which is reported there.
        relay_->close_input();
      }
      has_ended_ = true;
      arrival_.set();
    });
  }

  void send(const std::string& line) { relay_->write(line + "\n"); }
  void close() { relay_->close_input(); }

  // Empty at the end.
  std::optional<std::string> next_line() {
    for (; !contains(received_, "\n"); arrival_ = {}) {
      if (has_ended_) return std::nullopt;
      arrival_.get();
    }
    auto line = received_.substr(0, received_.find('\n'));
    received_.erase(0, line.size() + 1);
    return line;
  }

 private:
  void receive(std::string_view bytes) {
    received_ += bytes;
    arrival_.set();
  }

  std::string received_;
  bool has_ended_ = false;
  Future<> arrival_;
  std::unique_ptr<Process> relay_;
  Tasks tasks_;
};

StoreWatch::StoreWatch(std::shared_ptr<Machine> machine, std::uint64_t first_launch, Handlers handlers)
    : machine_(std::move(machine)), handlers_(std::move(handlers)), folder_(machine_->make_scratch()) {
  require_own_processor(*machine_, "--nan");
  machine_->require_tool("nvdisasm");
  environment_ = {{"WARPSIGHT_STORES_SANITIZER", find_sanitizer_library(*machine_)},
                  {"WARPSIGHT_STORES_FOLDER", folder_->path()},
                  {"WARPSIGHT_STORES_FROM", std::to_string(first_launch)},
                  {"CUDA_INJECTION64_PATH", folder_->write("libwarpsight_stores.so", tool_library())}};
  folder_->write("patch.fatbin", tool_patch());
  // Opened for writing too, the FIFO outlasts each process that announces itself.
  announcements_ = std::make_unique<Connection>(
      *machine_,
      Invocation{{"sh", "-c", "mkfifo processes && exec 0<>processes && echo ready && exec cat"}, {}, folder_->path()});
  if (announcements_->next_line() != "ready")
    fail("--nan can't make a FIFO in {}. Set TMPDIR to another folder.", folder_->path());
  tasks_.spawn([this] {
    while (const auto line = announcements_->next_line()) {
      const auto process = static_cast<int>(parse_unsigned(*line).value_or(0));
      const Invocation relay{
          {"sh", "-c", R"(exec 3<&0; cat <&3 >"$0.in" 2>&- & exec cat "$0.out")", std::to_string(process)},
          {},
          folder_->path()};
      auto& connection = *connections_.emplace_back(std::make_unique<Connection>(*machine_, relay));
      conversations_[process] = tasks_.spawn([this, process, &connection] { converse(process, connection); });
    }
  });
}

StoreWatch::~StoreWatch() = default;

void StoreWatch::await_conversations() {
  // One that is being judged may have nvdisasm to wait for. One that never opened its FIFOs has no end.
  const auto deadline = Clock::now() + std::chrono::seconds(10);
  for (const auto& [process, conversation] : std::map(conversations_)) {
    if (!conversation.wait_for(deadline - Clock::now()))
      handlers_.trouble(process, "it ended while a store was being judged");
  }
}

void StoreWatch::converse(int process, Connection& connection) {
  // Any thread of the job may report an error, at any time.
  const auto next_message = [&]() -> std::optional<std::string> {
    for (auto line = connection.next_line(); line; line = connection.next_line()) {
      if (!line->ends_with(R"("event":"error"})")) return line;
      const auto json = nlohmann::json::parse(*line, nullptr, false);
      handlers_.trouble(process, json.is_object() ? json.value("text", *line) : *line);
    }
    return std::nullopt;
  };
  const auto ask = [&](const std::string& request) {
    connection.send(request);
    auto reply = next_message();
    if (!reply) fail("the process ended while its kernel was held");
    return std::move(*reply);
  };
  const auto cubins = [&](const std::string& name) {
    return machine_->read_file(folder_->path() + "/" + name).value_or("");
  };
  while (auto message = next_message()) {
    std::optional<WordTypes> types = WordTypes{};
    try {
      HeldStore held(std::move(*message), ask, cubins);
      types = handlers_.judge(process, held);
    } catch (const std::exception& error) {
      handlers_.trouble(process, error.what());
    }
    if (!types) return;
    connection.send(fmt::format("verdict {}", (*types)[0] | (*types)[1] << 4 | (*types)[2] << 8 | (*types)[3] << 12));
  }
  connection.close();
}

}  // namespace warpsight::nan
