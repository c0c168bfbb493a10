#include "agent/driver.hpp"

#include <atomic>

#include "agent/originals.hpp"
#include "agent/store.hpp"

namespace warpsight::agent {
namespace {

template <class Function>
void look_up(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(find_in_driver(name));
}

}  // namespace

const Driver& driver() {
  static Driver known;
  static std::atomic<bool> is_known;
  if (is_known) return known;
  Driver found{};
  look_up(found.current_context, "cuCtxGetCurrent");
  look_up(found.capture_of, "cuStreamGetCaptureInfo");
  look_up(found.pointer_attributes, "cuPointerGetAttributes");
  look_up(found.nodes_of, "cuGraphGetNodes");
  look_up(found.function.name, "cuFuncGetName");
  look_up(found.function.parameter, "cuFuncGetParamInfo");
  look_up(found.kernel.name, "cuKernelGetName");
  look_up(found.kernel.parameter, "cuKernelGetParamInfo");
  const Lock lock;
  if (!is_known) known = found;
  is_known = true;
  return known;
}

}  // namespace warpsight::agent
