#pragma once

// Arrays of the stopped program: where one is, and its elements.

#include <string>

#include "debugger/arrays/array.hpp"
#include "debugger/arrays/syntax.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

struct FoundArray {
  arrays::ArrayView view;  // Without `has_shape` it has one element, and without `has_type` that is a 32-bit word.
  Focus focus;             // The thread whose memory it is.
  bool has_shape = false;
  bool has_type = false;
  bool is_on_host = false;
  bool is_rest_of_allocation = false;  // Nothing else gave the pointer a shape.

  // "shared", or "host".
  std::string_view space_name() const;
};

// What the request leaves out comes from the expression's type. In a build without -G, the expression may name the
// kernel's parameters. `shape` is for an array that has no other.
FoundArray find_array(Session& session, const Context& context, const arrays::ArrayRequest& request,
                      const arrays::Shape& shape = {});

// Reads from the array's space, in any amount.
arrays::MemoryReader reader_of(Session& session, const FoundArray& array);
// Fails, with an example, unless the array has a type and a shape.
arrays::Array read_array(Session& session, const FoundArray& array);

// A file of numpy's, to compare an array with.
struct ReferencedArray {
  FoundArray found;
  arrays::Array values;
  arrays::Array reference;  // As many elements, in the same order.
};
// The file may have the shape of the slice or of the whole array. It gives its shape to an array that has none.
ReferencedArray read_with_reference(Session& session, const Context& context, const arrays::ArrayRequest& request,
                                    const std::string& path);

}  // namespace warpsight
