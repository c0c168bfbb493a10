#include "ui_tty/console/panes/heat_map_view.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::console {
namespace {

constexpr std::u32string_view shades = U"░▒▓█";
constexpr int lines_around_map = 3;  // The columns' numbers, the cursor's element and the legend.

struct Mark {
  char32_t glyph;
  CellStyle style;
};

Mark mark_of(const arrays::HeatCell& cell, double peak, bool is_difference) {
  if (cell.has_nan) return {U'N', badge(Color::bad)};
  if (cell.has_infinity) return {U'I', badge(Color::keyword)};
  if (cell.peak == 0) return {U'·', muted};
  const auto level = static_cast<std::size_t>(std::abs(cell.peak) / peak * shades.size());
  return {shades[std::min(level, shades.size() - 1)],
          {is_difference || cell.peak > 0 ? Color::warning : Color::accent}};
}

// "[2, 70]": the index of a row, which leaves out the last axis.
std::string row_label(const arrays::Layout& layout, std::uint64_t position, std::uint64_t columns) {
  auto index = layout.whole_index(position);
  if (index.size() > 1 && layout.axes.back().count == columns) index.pop_back();
  return arrays::bracketed(index);
}

Text legend_of(const arrays::HeatMap& map, bool is_difference) {
  const auto scale = fmt::format(" up to {:.3g}  ", map.peak);
  const Segment size{fmt::format("  a cell is {}×{}", map.cell_height, map.cell_width), muted};
  if (is_difference) {
    return {{"· ", muted},   {"matches  "}, {"░▒▓█", {Color::warning}}, {" off by" + scale}, {"N", badge(Color::bad)},
            {" not finite"}, size};
  }
  return {{"· ", muted},
          {"zero  "},
          {"░▒▓█", {Color::warning}},
          {" +  "},
          {"░▒▓█", {Color::accent}},
          {" -," + scale},
          {"N", badge(Color::bad)},
          {" NaN  "},
          {"I", badge(Color::keyword)},
          {" inf"},
          size};
}

}  // namespace

arrays::ArrayRequest request_of(const MemoryView& view) {
  auto request = arrays::parse_array_request(view.expression);
  if (view.space) request.space = view.space;
  if (view.format) request.format = view.format;
  return request;
}

HeatMapView::Picture HeatMapView::read_picture(Session& session, const Context& context, const MemoryView& view,
                                               Point room) {
  ReferencedArray read;
  std::string_view file = view.reference;
  const auto tolerance = arrays::take_tolerance(file);
  if (file.empty()) {
    read.found = find_array(session, context, request_of(view));
    read.values = read_array(session, read.found);
  } else {
    read = read_with_reference(session, context, request_of(view), std::string(file));
  }
  const auto& layout = read.found.view.layout;
  const auto shape = layout.shape();
  const auto count = read.values.size();
  const auto label_width = width_of(arrays::bracketed(layout.whole_index(count - 1))) + 1;
  arrays::HeatMapSize size{.most_rows = static_cast<std::uint64_t>(std::max(1, room.y)),
                           .most_columns = static_cast<std::uint64_t>(std::max(1, room.x - label_width))};
  const auto square_side = std::bit_ceil(static_cast<std::uint64_t>(std::sqrt(count)));
  size.element_columns = view.columns > 0 ? view.columns : shape.size() > 1 ? shape.back() : square_side;
  Picture picture{read.found, heat_map(read.values, size, file.empty() ? nullptr : &read.reference, tolerance)};
  for (const auto& row : picture.map.rows) {
    auto& notes = picture.notes.emplace_back();
    for (const auto& cell : row) {
      notes.push_back(fmt::format("{} is {}", arrays::bracketed(layout.whole_index(cell.position)),
                                  read.values.text_at(cell.position)));
      if (!file.empty()) notes.back() += ", and the reference has " + read.reference.text_at(cell.position);
    }
  }
  return picture;
}

std::string HeatMapView::draw(Model& model, const Canvas& canvas) {
  const auto view = model.preferences.memory;
  const Point room{canvas.width(), canvas.height() - lines_around_map};
  const auto key = fmt::format("{} {} {} {} {} {}\n{}", view.space ? name_of(*view.space) : "",
                               view.format ? name_of(*view.format) : "", view.columns, room.x, room.y, view.reference,
                               view.expression);
  const auto& picture =
      picture_.get(model.fetcher, Scope::frame, key, [&model, context = model.view.context(), view, room] {
        return read_picture(model.session, context, view, room);
      });
  if (!require_answer(picture, canvas)) return view.expression;
  const bool is_difference = !view.reference.empty();
  cursor_.y = std::clamp<int>(cursor_.y, 0, std::ssize(picture->map.rows) - 1);
  cursor_.x = std::clamp<int>(cursor_.x, 0, std::ssize(picture->map.rows[cursor_.y]) - 1);
  draw_cells(canvas, *picture, is_difference);
  const int bottom = static_cast<int>(picture->map.rows.size()) + 1;
  canvas.put(0, bottom, picture->notes[cursor_.y][cursor_.x], strong());
  canvas.put(0, bottom + 1, legend_of(picture->map, is_difference));
  return fmt::format("{}{}", view.expression, is_difference ? " against " + view.reference : "");
}

void HeatMapView::draw_cells(const Canvas& canvas, const Picture& picture, bool is_difference) {
  const auto& map = picture.map;
  const auto& layout = picture.array.view.layout;
  const auto label_of = [&](std::size_t row) {
    return row_label(layout, row * map.cell_height * map.element_columns, map.element_columns);
  };
  int left = 0;
  for (std::size_t row = 0; row < map.rows.size(); ++row) left = std::max(left, width_of(label_of(row)) + 1);
  const int columns = static_cast<int>(map.rows[0].size());
  const int pitch = std::clamp((canvas.width() - left) / columns, 1, 3);
  const bool is_last_axis = !layout.axes.empty() && layout.axes.back().count == map.element_columns;
  for (int column = 0; column < columns; column += 8) {
    const auto offset = column * map.cell_width;
    canvas.put(left + column * pitch, 0, std::to_string(is_last_axis ? layout.axes.back().coordinate(offset) : offset),
               muted);
  }
  for (int row = 0; row < std::ssize(map.rows); ++row) {
    canvas.put_right(left - 1, row + 1, label_of(row), muted);
    for (int column = 0; column < std::ssize(map.rows[row]); ++column) {
      auto mark = mark_of(map.rows[row][column], map.peak, is_difference);
      if (row == cursor_.y && column == cursor_.x) mark = {U'+', badge(Color::plain)};
      canvas.fill({left + column * pitch, row + 1, pitch, 1}, mark.glyph, mark.style);
    }
  }
  canvas.on_click({left, 1, columns * pitch, static_cast<int>(map.rows.size())},
                  [this, pitch](Point point) { cursor_ = {point.x / pitch, point.y}; });
}

bool HeatMapView::on_key(Key key) {
  switch (key) {
    case keys::up: --cursor_.y; break;
    case keys::down: ++cursor_.y; break;
    case keys::left: --cursor_.x; break;
    case keys::right: ++cursor_.x; break;
    case keys::home: cursor_ = {}; break;
    case 'N': {
      if (!picture_.last()) break;
      const auto rank = [](const arrays::HeatCell& cell) {
        return std::tuple(cell.has_nan, cell.has_infinity, cell.has_nan ? 0 : std::abs(cell.peak));
      };
      const auto& rows = picture_.last()->map.rows;
      const auto& row = *std::ranges::max_element(
          rows, {}, [&](const auto& cells) { return rank(std::ranges::max(cells, {}, rank)); });
      cursor_ = {static_cast<int>(std::ranges::max_element(row, {}, rank) - row.begin()),
                 static_cast<int>(&row - rows.data())};
      break;
    }
    default: return false;
  }
  return true;
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> HeatMapView::chosen_element() const {
  if (!picture_.last()) return std::nullopt;
  const auto& map = picture_.last()->map;
  const auto& row = map.rows[std::clamp<int>(cursor_.y, 0, std::ssize(map.rows) - 1)];
  return std::pair(row[std::clamp<int>(cursor_.x, 0, std::ssize(row) - 1)].position, map.element_columns);
}

}  // namespace warpsight::console
