#include "debugger/unattended/sanitizer_xml.hpp"

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

using Element = boost::property_tree::ptree;

// The parser recurses, and real records are four deep.
constexpr int deepest_nesting = 32;

void require_shallow(std::string_view xml) {
  int depth = 0;
  for (auto open = xml.find('<'); open != std::string_view::npos; open = xml.find('<', open + 1)) {
    const auto tag = xml.substr(open + 1, xml.find_first_of("<>", open + 1) - open - 1);
    // These could hide a tag from this count, and compute-sanitizer writes none.
    if (tag.starts_with('!') || tag.starts_with('?') || tag.find_first_of("\"'") != std::string_view::npos) {
      fail("compute-sanitizer's XML has a comment or an attribute, which its records never had before.");
    }
    depth += tag.starts_with('/') ? -1 : tag.ends_with('/') ? 0 : 1;
    if (depth > deepest_nesting) fail("compute-sanitizer's XML is nested more than {} deep.", deepest_nesting);
  }
}

std::string text_at(const Element& element, const char* path) { return element.get(path, std::string()); }

std::optional<std::uint64_t> number_at(const Element& element, const char* path) {
  return parse_unsigned(trim(text_at(element, path)));
}

template <class Index>
std::optional<Index> index_at(const Element& record, const char* path) {
  const auto element = record.get_child_optional(path);
  if (!element) return std::nullopt;
  return parse_index<Index>(
      fmt::format("({},{},{})", text_at(*element, "x"), text_at(*element, "y"), text_at(*element, "z")));
}

Frame frame_from(const Element& element) {
  Frame frame{text_at(element, "func"), text_at(element, "path")};
  if (const auto line = number_at(element, "line"); line > 0U && line <= 0x7fffffffU)
    frame.line = static_cast<int>(*line);
  return frame;
}

void for_each_frame(const Element& record, const char* stack, const auto& take) {
  const auto frames = record.get_child_optional(stack);
  if (!frames) return;
  for (const auto& [name, frame] : *frames) {
    if (name == "frame") take(frame);
  }
}

std::vector<Frame> device_stack(const Element& holder) {
  std::vector<Frame> frames;
  if (const auto where = holder.get_child_optional("where")) frames.push_back(frame_from(*where));
  for_each_frame(holder, "deviceStack", [&](const Element& frame) { frames.push_back(frame_from(frame)); });
  return frames;
}

std::optional<Rival> side_of_hazard(const Element& hazard, const char* path) {
  const auto side = hazard.get_child_optional(path);
  const auto thread = side ? index_at<ThreadIndex>(*side, "threadIdx") : std::nullopt;
  if (!thread) return std::nullopt;
  return Rival{*thread, text_at(*side, "access") == "Read" ? "read" : "write", device_stack(*side)};
}

void add_hazard(const Element& hazard, SanitizerRecord& record) {
  auto later = side_of_hazard(hazard, "what.thread1");
  if (!later) return;
  record.block = index_at<BlockIndex>(hazard, "what.common.blockIdx");
  record.address = number_at(hazard, "what.common.address");
  record.thread = later->thread;
  record.direction = std::move(later->direction);
  record.device_frames = std::move(later->frames);
  record.rival = side_of_hazard(hazard, "what.thread0");
}

SanitizerRecord record_from(const Element& element) {
  SanitizerRecord record{text_at(element, "kind"),
                         text_at(element, "level"),
                         element.get("what.text", text_at(element, "what.exception")),
                         index_at<BlockIndex>(element, "who.blockIdx"),
                         index_at<ThreadIndex>(element, "who.threadIdx"),
                         text_at(element, "what.error"),
                         text_at(element, "what.space"),
                         text_at(element, "what.direction"),
                         number_at(element, "what.size"),
                         number_at(element, "what.address")};
  record.device_frames = device_stack(element);
  if (record.kind == "Hazard") add_hazard(element, record);
  for_each_frame(element, "hostStack", [&](const Element& frame) {
    const bool is_python = !frame.get_child_optional("module") && !frame.get_child_optional("pc");
    (is_python ? record.python_frames : record.host_frames).push_back(frame_from(frame));
  });
  return record;
}

}  // namespace

std::vector<SanitizerRecord> parse_sanitizer_xml(std::string_view text) {
  constexpr std::string_view opening = "<record>";
  constexpr std::string_view closing = "</record>";
  std::vector<SanitizerRecord> records;
  for (auto start = text.find(opening); start != std::string_view::npos; start = text.find(opening)) {
    const auto end = text.find(closing, start);
    if (end == std::string_view::npos) break;
    const auto xml = text.substr(start, end + closing.size() - start);
    text.remove_prefix(end + closing.size());
    require_shallow(xml);
    try {
      Element tree;
      std::istringstream stream{std::string(xml)};
      boost::property_tree::read_xml(stream, tree);
      records.push_back(record_from(tree.get_child("record")));
    } catch (const boost::property_tree::ptree_error& error) {
      fail("Record {} of compute-sanitizer's XML can't be read: {}", records.size() + 1, error.what());
    }
  }
  return records;
}

}  // namespace warpsight
