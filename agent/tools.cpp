// Notes that the job has subscribed to one of NVIDIA's interfaces for tools, which stops the driver catching faults.

#include "agent/handlers.hpp"
#include "agent/store.hpp"

namespace warpsight::agent {
namespace {

int subscribe(const Intercepted& call, Subscriber subscriber) {
  const int result = call.pass_on();
  if (result == success) publish(history().header.subscriber, subscriber);
  return result;
}

}  // namespace

int on_cupti_subscribe(Intercepted& call) { return subscribe(call, Subscriber::cupti); }
int on_sanitizer_subscribe(Intercepted& call) { return subscribe(call, Subscriber::sanitizer); }

}  // namespace warpsight::agent
