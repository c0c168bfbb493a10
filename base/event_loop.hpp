#pragma once

// The process's one Asio loop. These handles keep Asio's headers, which are slow to compile, in one source file.
// Callbacks run on the loop and must not wait: to wait, spawn a task (base/tasks.hpp). No callback runs after its
// handle is destroyed.

#include <chrono>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "base/descriptor.hpp"

namespace warpsight {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;

// Runs `action` from the loop, after what is already due.
void post(std::function<void()> action);

// Waits for one event and runs its callback.
void run_one_event();

class Timer {
 public:
  Timer();
  ~Timer();
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  // Replaces any earlier call.
  void start(Duration delay, std::function<void()> action);
  void cancel();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Catches signals while it lives. Several watches may catch the same signal.
class SignalWatch {
 public:
  SignalWatch(std::initializer_list<int> signals, std::function<void(int signal)> on_signal);
  ~SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Calls back while a descriptor that somebody else owns and reads, such as standard input, has data. It leaves the
// descriptor's blocking mode alone, since other processes may share it.
class ReadWatch {
 public:
  ReadWatch(int descriptor, std::function<void()> on_readable);
  ~ReadWatch();
  ReadWatch(const ReadWatch&) = delete;
  ReadWatch& operator=(const ReadWatch&) = delete;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// One end of a pipe, a socket or a pseudo-terminal.
class Stream {
 public:
  explicit Stream(Descriptor descriptor);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  void read(std::function<void(std::string_view bytes)> on_data, std::function<void()> on_end = {});
  // Hands on_data whatever has arrived, now.
  void drain();
  // Queues the bytes. Writes made in one turn of the loop leave together; those to a closed peer are dropped.
  void write(std::string_view bytes);
  // Closes once the queue is empty.
  void close();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace warpsight
