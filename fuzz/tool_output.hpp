#pragma once

// Each hands any bytes to the readers of one family of programs' output. The fuzz targets and the tests share them.

#include <string_view>

#include "base/error.hpp"
#include "debugger/inspect/code_store.hpp"
#include "debugger/inspect/cuobjdump_output.hpp"
#include "debugger/inspect/fatbin_layout.hpp"
#include "debugger/inspect/inventory_cache.hpp"
#include "debugger/inspect/ptx.hpp"
#include "debugger/json/json_document.hpp"
#include "debugger/json/profile_json.hpp"
#include "debugger/json/report_json.hpp"
#include "debugger/machine/gpus.hpp"
#include "debugger/machine/ptrace.hpp"
#include "debugger/profile/host_counts.hpp"
#include "debugger/unattended/gpu_use.hpp"
#include "debugger/unattended/process_facts.hpp"
#include "debugger/unattended/process_table.hpp"
#include "debugger/unattended/python_stack.hpp"
#include "debugger/unattended/race_reports.hpp"
#include "debugger/unattended/sanitizer_reports.hpp"
#include "ui_tty/views/profile_view.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight::fuzz {

// Each returns how many things it found. Bad input may fail with an Error, and with nothing else.

inline std::size_t read_code_listings(std::string_view bytes) {
  std::size_t found = 0;
  for (const auto kind : {CodeKind::sass, CodeKind::ptx}) {
    CuobjdumpParser parser(kind);
    parser.feed(bytes.substr(0, bytes.size() / 2));
    parser.feed(bytes.substr(bytes.size() / 2));
    const auto inventory = std::move(parser.builder()).finish();
    found += find_kernels(inventory).size() + parse_unit_names(bytes, kind).size();
    if (!inventory.routines.empty()) found += ptx_function(bytes, inventory.routines[0].mangled).lines.size();
  }
  return found + ptx_function(bytes, "plain").lines.size() + parse_sass_listing(bytes, ".text.plain").size() +
         parse_gpus(bytes, bytes).gpus.size();
}

inline std::size_t read_code_containers(std::string_view bytes) {
  const RangeReader read = [&](std::uint64_t offset, std::size_t size) {
    return std::string(offset < bytes.size() ? bytes.substr(offset, size) : "");
  };
  std::size_t found = deserialise_inventory(bytes).has_value();
  for (const auto& section : sass::elf_sections(bytes)) {
    if (section.name != ".nv_fatbin") continue;
    if (const auto layout = fatbin_layout(read, {section.offset, section.size}))
      found += fatbin_of(read, *layout).size();
    break;
  }
  found += split_units(bytes, CodeKind::ptx).size();
  try {
    found += memory_store({std::string(bytes)})->list({}).routines.size();
    return found + split_units(bytes, CodeKind::sass).size();
  } catch (const Error&) {
    return found;
  }
}

inline std::size_t read_profiles(std::string_view bytes) try {
  HostCounts counts;
  counts.add_cachegrind(bytes);
  counts.add_perf_report(bytes, hardware_cache_events);
  const HostProfile host{.functions = counts.functions()};
  host_profile_text(host, true);
  auto gpu = profile_from_csv(bytes, {});
  gpu_profile_text(gpu, true);
  json_document(gpu_profile_json(gpu));
  gpu.asked = resolve_metrics({"ipc,regex:.*"});
  gpu_profile_text(gpu, true);
  return host.functions.size() + gpu.kernels.size();
} catch (const Error&) {
  return 0;
}

inline std::size_t read_job_evidence(std::string_view bytes) try {
  parse_process_entry(bytes);
  parse_process_status(bytes);
  shows_busy_gpu(bytes, bytes, 1);
  static Sources sources(local_machine(), {});
  const auto records = parse_sanitizer_xml(bytes);
  auto reports = sanitizer_reports(records, bytes, sources);
  for (auto& race : race_reports(records, bytes, sources)) reports.push_back(std::move(race));
  Report python;
  add_python_stacks(python, bytes);
  if (python.launch_site) reports.push_back(std::move(python));
  for (const auto& report : reports) report_text(report);
  reports_document(reports);
  return reports.size() + parse_process_facts(bytes).processes.size();
} catch (const Error&) {
  return 0;
}

}  // namespace warpsight::fuzz
