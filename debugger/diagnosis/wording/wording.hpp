#pragma once

// Phrases that reports and their views share.

#include <string>
#include <string_view>
#include <vector>

#include "debugger/model/report.hpp"

namespace warpsight {

// "threads 0-63, 96-127", "thread (5,2,0)", "blocks (0,0,0)-(3,1,0)". A long list ends in "and N more".
std::string describe_ranges(std::string_view noun, const std::vector<IndexRange>& ranges, Extent extent);

// "block 7 threads 64-95; blocks 0-6, all threads"
std::string describe_threads(const std::vector<ThreadSet>& sets, const Grid& grid);

// "spin", "wait at barrier 3", or for one thread "spins".
std::string describe_wait(const WaitGroup& group);

// The library function that the group's own code waits in, such as "consumer_wait". Empty if there is none.
std::string role_of(const WaitGroup& group);

// "faults.cu:73", "pipeline.cu:14 from pipeline.cu:38" in a helper, "consumer_wait at gemm.cu:52", or the address.
std::string describe_place(const WaitGroup& group);

// "-70,000"
std::string signed_number(std::int64_t number);
std::string capitalised(std::string text);
// Where a value was loaded from: "element 12 of parameter 2 (0x7f2d8a000030)", as far as either is known.
std::string describe_source(const std::string& element, std::optional<Address> address);
// "The index 70,000 was loaded from element 12 of parameter 2. The limit is 4,096."
std::string describe(const BadIndex& index);

std::uint64_t count_of(const std::vector<IndexRange>& ranges);

}  // namespace warpsight
