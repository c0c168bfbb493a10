#include "debugger/remote/remote_machine.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/remote/remote_process.hpp"
#include "debugger/remote/remote_terminal.hpp"

namespace warpsight::remote {
namespace {

class RemoteScratch : public Scratch {
 public:
  explicit RemoteScratch(std::shared_ptr<Link> link) : link_(std::move(link)), name_("scratch" + link_->new_name()) {
    link_->send(fmt::format(R"(mkdir -m 700 "$ws_dir/{}")", name_));
  }
  ~RemoteScratch() override { link_->send(fmt::format(R"(ws_spawn rm -rf "$ws_dir/{}")", name_)); }

  std::string path() const override { return fmt::format("{}/{}", link_->folder(), name_); }

  std::string write(std::string_view name, std::string_view bytes) override {
    const auto upload = link_->new_name() + ".upload";
    auto file = fmt::format("{}/{}", path(), name);
    link_->put(upload, bytes);
    if (!link_->ask(fmt::format("ws_place {} {}", upload, shell_quote(file)))) {
      fail("Can't write {} on {}. Free some space there, or set TMPDIR.", file, link_->name());
    }
    return file;
  }

 private:
  std::shared_ptr<Link> link_;
  std::string name_;
};

class RemoteMachine : public Machine {
 public:
  explicit RemoteMachine(std::shared_ptr<Link> link) : link_(std::move(link)) {}

  bool is_local() const override { return false; }
  std::string name() const override { return link_->name(); }

  std::unique_ptr<Process> start(const Invocation& invocation, Process::Handlers handlers) override {
    return std::make_unique<RemoteProcess>(link_, invocation, std::move(handlers));
  }

  std::unique_ptr<ProgramTerminal> open_terminal(std::function<void(std::string_view)> on_output) override {
    return open_remote_terminal(link_, std::move(on_output));
  }

  std::unique_ptr<Scratch> make_scratch() override { return std::make_unique<RemoteScratch>(link_); }

  std::optional<std::string> read_file(const std::string& path, std::size_t limit) override {
    return link_->ask(
        fmt::format("ws_read {} {}", shell_quote(path), limit == std::string::npos ? "" : std::to_string(limit)));
  }

  std::optional<std::string> search_for(std::string_view program) override {
    return link_->ask("ws_search " + shell_quote(program));
  }

  void work_in(const std::vector<std::string>& folders) {
    const auto script = link_->new_name() + ".move";
    link_->put(script, fmt::format("ws_work_in {}\n", shell_join(folders)));
    link_->send("ws_move " + script);
  }

 private:
  std::shared_ptr<Link> link_;
};

}  // namespace

std::shared_ptr<Machine> connect(Route route, const std::function<void(std::string_view)>& on_progress) {
  return std::make_shared<RemoteMachine>(std::make_shared<Link>(std::move(route), on_progress));
}

void work_in(Machine& machine, const std::vector<std::string>& folders) {
  if (auto* const far = dynamic_cast<RemoteMachine*>(&machine)) far->work_in(folders);
}

}  // namespace warpsight::remote
