#pragma once

// Everything that is asked of a dump, for the fuzzer and for the suite's short run of mutations.

#include <memory>

#include "base/error.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/json/report_json.hpp"
#include "debugger/sass/disassembler.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight::fuzz {

// False if the file was refused. Anything else that goes wrong is a bug.
inline bool exercise_dump(const Path& path, const std::shared_ptr<Machine>& machine, sass::Disassembler& disassembler) {
  try {
    is_dump(path);
    const auto snapshot = open_dump(path);
    const auto& warps = snapshot->warps();
    snapshot->lane_pcs(warps);
    for (const auto& warp : std::span(warps).first(std::min<std::size_t>(warps.size(), 2))) {
      const std::pair thread(warp, warp.valid.first());
      snapshot->registers(warp);
      snapshot->return_addresses({&thread, 1});
      snapshot->allocations(warp.slot.device);
      for (const auto space : {MemorySpace::global, MemorySpace::shared, MemorySpace::local, MemorySpace::constant,
                               MemorySpace::parameter, MemorySpace::generic}) {
        for (const Address address : {Address{0}, Address{0x210}, Address{0xfffc60}, Address{0x1000400}, ~Address{3}}) {
          snapshot->read(warp, thread.second, {space, address}, 8);
        }
      }
    }
    Sources sources(machine, {});
    const auto report = diagnose(*snapshot, disassembler, sources);
    report_text(report);
    reports_document({report});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace warpsight::fuzz
