#include "base/error.hpp"
#include "base/files.hpp"
#include "base/overloaded.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/json/inspect_json.hpp"
#include "debugger/json/json_document.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/terminal/pager.hpp"
#include "ui_tty/terminal/progress_bar.hpp"
#include "ui_tty/views/inspect_view.hpp"

namespace warpsight {
namespace {

class Inspect : public Subcommand {
 public:
  Flags flags() override {
    return {{{"--json", "", "Print JSON", &json_},
             {"-k,--kernel", "TEXT", "Only kernels with this in their name", &request_.kernel},
             {"--arch", "sm_NN", "Only the code for this GPU, and whether it can run there", &request_.architecture},
             {"--sass", "KERNEL", "List a kernel's machine code, with its source", &request_.sass},
             {"--ptx", "KERNEL", "List a kernel's PTX, with its source", &request_.ptx}},
            {"BINARY", "An executable, library, object, fatbin, cubin, PTX file or GPU core dump", &paths_}};
  }

  int run(CommonOptions& options) override {
    if (paths_.size() != 1) fail("Name one file, as in 'warpsight inspect ./app'. To filter by name, use --kernel.");
    request_.path = paths_[0];
    const auto show_kernels = [&](const Inspection& inspection) {
      json_ ? print_raw(json_document(inspection_json(inspection))) : print_paged(inspection_text(inspection));
    };
    const auto show_code = [&](CodeListing listing) {
      Sources sources(options.machine(), options.source_mappings());
      sources.add_folder(Path(request_.path).parent_path());
      add_source_lines(listing, sources);
      json_ ? print_raw(json_document(code_listing_json(listing))) : print_paged(code_listing_text(listing));
    };
    std::visit(Overloaded{show_kernels, show_code}, inspect_with_progress(options));
    return exit_done;
  }

 private:
  std::variant<Inspection, CodeListing> inspect_with_progress(CommonOptions& options) const {
    std::optional<ProgressBar> bar;
    return inspect(options.machine(), request_, [&](std::size_t done, std::size_t total) {
      if (!bar) bar.emplace(total);
      bar->show(done, "cubins listed");
    });
  }

  std::vector<std::string> paths_;
  InspectRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> make_inspect() { return std::make_unique<Inspect>(); }

}  // namespace warpsight
