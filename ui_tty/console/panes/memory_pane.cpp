#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/panes/heat_map_view.hpp"

namespace warpsight::console {
namespace {

// The cells that are on the screen.
struct MemoryWindow {
  FoundArray array;
  int columns = 0;
  std::int64_t first_row = 0;
  int first_column = 0;
  std::vector<std::vector<std::uint64_t>> rows;  // A row is short where the rest can't be read.
  std::string trouble;
  std::optional<std::int64_t> ragged_row;  // The first that couldn't be read whole.

  NumberFormat format() const { return array.view.format; }
  // Memory with no shape has no end, and goes on before its start too.
  std::int64_t cells_in(std::int64_t row) const {
    if (!array.has_shape) return columns;
    const auto count = static_cast<std::int64_t>(arrays::element_count(array.view.layout.shape()));
    return std::clamp<std::int64_t>(count - row * columns, 0, columns);
  }
  std::int64_t row_count() const {
    return (static_cast<std::int64_t>(arrays::element_count(array.view.layout.shape())) + columns - 1) / columns;
  }
  Address address_of(std::int64_t row, int column) const {
    const auto position = static_cast<Address>(row * columns + column);
    return array.has_shape ? array.view.address_at(position) : array.view.start.address + position * format().size;
  }
  std::string index_of(std::int64_t row) const {
    if (!array.has_shape) return fmt::format("[{}]", row * columns);
    auto index = array.view.layout.whole_index(row * columns);
    if (has_own_rows()) index.pop_back();
    return arrays::bracketed(index);
  }
  // Whether a row on the screen is one of the array's.
  bool has_own_rows() const {
    const auto& axes = array.view.layout.axes;
    return axes.size() > 1 && !axes.back().dropped && std::cmp_equal(axes.back().count, columns);
  }
  std::string heading_of(int column) const {
    return has_own_rows() ? std::to_string(array.view.layout.axes.back().coordinate(column))
                          : fmt::format("+{}", column);
  }
};

struct MemoryRequest {
  MemoryView view;
  Context context;
  std::int64_t first_row = 0;
  int first_column = 0;
  int rows = 0;
  int width = 0;
  std::optional<std::int64_t> ragged_row;
};

int usual_width(NumberFormat format) {
  const int size = static_cast<int>(format.size);
  if (format.kind == NumberFormat::Kind::hex) return 2 * size;
  return size == 1 ? 4 : 7;
}

std::string memory_text(std::uint64_t bits, NumberFormat format) {
  if (format.kind == NumberFormat::Kind::hex) return fmt::format("{:0{}x}", bits, 2 * format.size);
  const auto text = format_number(bits, format);
  return contains(text, "nan") ? "NaN" : text;
}

MemoryWindow read_window(Session& session, const MemoryRequest& request) {
  const auto& view = request.view;
  MemoryWindow window{find_array(session, request.context, request_of(view))};
  const auto& array = window.array;
  const auto shape = array.view.layout.shape();
  const auto fitting = static_cast<unsigned>(std::max(1, (request.width - 8) / (usual_width(window.format()) + 1)));
  const auto own_columns = shape.size() > 1 ? std::min<std::uint64_t>(shape.back(), 1 << 30) : std::bit_floor(fitting);
  window.columns = view.columns > 0 ? view.columns : static_cast<int>(own_columns);
  window.first_row =
      array.has_shape ? std::clamp<std::int64_t>(request.first_row, 0, window.row_count() - 1) : request.first_row;
  window.first_column = std::min(request.first_column, window.columns - 1);
  const int most_cells = std::max(1, request.width / 2);
  const auto cells_in = [&](std::int64_t row) {
    return static_cast<int>(std::clamp<std::int64_t>(window.cells_in(row) - window.first_column, 0, most_cells));
  };
  const std::size_t size = window.format().size;
  const auto read = reader_of(session, array);

  // Row by row and all at once, so that memory that ends on the screen shows up to its end.
  Tasks tasks;
  const auto start = [&](std::int64_t row, int cells_at_once) {
    std::vector<Future<std::string>> parts;
    for (int column = window.first_column; column < window.first_column + cells_in(row); column += cells_at_once) {
      parts.push_back(tasks.spawn([&, row, column, cells_at_once] {
        return array.has_shape ? arrays::gather_range(array.view, row * window.columns + column, cells_at_once, read)
                               : read(window.address_of(row, column), cells_at_once * size);
      }));
    }
    return parts;
  };
  const auto finish = [&](const auto& parts) {
    std::vector<std::uint64_t> cells;
    try {
      for (const auto& part : parts) {
        const auto& bytes = part.get();
        for (std::size_t at = 0; at + size <= bytes.size(); at += size)
          std::memcpy(&cells.emplace_back(), &bytes[at], size);
      }
    } catch (const Error& error) {
      if (window.trouble.empty()) window.trouble = error.what();
    }
    return cells;
  };
  std::vector<decltype(start(0, 1))> rows;
  for (auto row = window.first_row; row < window.first_row + request.rows && window.cells_in(row) > 0; ++row) {
    rows.push_back(start(row, row == request.ragged_row ? 1 : cells_in(row)));
  }
  for (const auto& parts : rows) {
    const auto row = window.first_row + std::ssize(window.rows);
    auto cells = finish(parts);
    if (std::ssize(cells) < cells_in(row) && !window.ragged_row) {
      window.ragged_row = row;
      if (row != request.ragged_row) cells = finish(start(row, 1));
    }
    window.rows.push_back(std::move(cells));
  }
  return window;
}

class MemoryPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    const auto& view = model.preferences.memory;
    if (view.expression.empty()) {
      draw_message(canvas,
                   "Press m and give a pointer, an array or an address: tile, float[8][8] out + 64, shared 0x400.");
      return;
    }
    if (std::exchange(expression_, view.expression) != view.expression) first_row_ = first_column_ = 0;
    note = view.expression;
    if (!require_stop(model, canvas)) return;
    shows_heat_map_ = view.heat_map;
    if (view.heat_map) {
      note = heat_map_.draw(model, canvas);
      return;
    }
    page_ = std::max(1, canvas.height() - 1);
    const MemoryRequest request{view,
                                model.view.context(),
                                first_row_,
                                first_column_,
                                page_,
                                canvas.width(),
                                window_.last() ? window_.last()->ragged_row : std::nullopt};
    const auto key = fmt::format("{} {} {} {} {} {} {} {}", view.space ? name_of(*view.space) : "",
                                 view.format ? name_of(*view.format) : "", view.columns, first_row_, first_column_,
                                 page_, canvas.width(), view.expression);
    const auto& window = window_.get(model.fetcher, Scope::frame, key,
                                     [&model, request] { return read_window(model.session, request); });
    if (!require_answer(window, canvas)) return;
    if (window.current) first_row_ = window->first_row;
    const auto& array = window->array;
    note = fmt::format("{}: {} {:#x}, {}", view.expression, array.space_name(), array.view.start.address,
                       array.has_shape ? array.view.type() : name_of(window->format()));
    draw_table(canvas, window, identity_of(model.view.context().focus));
  }

  bool on_key(Model& model, Key key) override {
    auto& view = model.preferences.memory;
    const auto& window = window_.last();
    if (view.heat_map && heat_map_.on_key(key)) return true;
    switch (key) {
      case 'M': view.heat_map = !view.heat_map; break;
      case 'C': ask_for_reference(model); break;
      case keys::enter:
        if (!view.heat_map) return false;
        show_values_at_cursor(view);
        break;
      case keys::up: --first_row_; break;
      case keys::down: ++first_row_; break;
      case keys::page_up: first_row_ -= page_; break;
      case keys::page_down: first_row_ += page_; break;
      case keys::home: first_row_ = first_column_ = 0; break;
      case keys::left: first_column_ = std::max(0, first_column_ - 1); break;
      case keys::right: first_column_ += cut_off_ ? 1 : 0; break;
      case 'v':
        view.space = next_in<std::optional<MemorySpace>>(
            {std::nullopt, MemorySpace::global, MemorySpace::shared, MemorySpace::local, MemorySpace::constant,
             MemorySpace::parameter, MemorySpace::generic},
            view.space);
        model.tell(fmt::format("Space: {}", view.space ? name_of(*view.space) : "by the expression's type"));
        break;
      case 'x': ask_for_format(model); break;
      case 'W':
        model.ask({.label = "Values in a row", .on_answer = [this, &view](const std::string& text) {
                     const auto columns = text.empty() ? std::optional<std::uint64_t>(0) : parse_unsigned(text);
                     if (!columns || *columns > MemoryView::most_columns) {
                       fail("Give a number up to {}, or none for as many as fit.", MemoryView::most_columns);
                     }
                     view.columns = static_cast<int>(*columns);
                     first_row_ = first_column_ = 0;
                   }});
        break;
      case 'D':
      case keys::erase: view = {}; break;
      default: return false;
    }
    // Not round to the top of the address space.
    if (window && first_row_ < 0) {
      const auto rows_before =
          window->array.view.start.address / (static_cast<Address>(window->columns) * window->format().size);
      first_row_ = -static_cast<std::int64_t>(std::min<std::uint64_t>(-first_row_, rows_before));
    }
    return true;
  }

  std::vector<Hint> hints() const override {
    if (shows_heat_map_)
      return {{"Enter", "values here"}, {"N", "worst"}, {"C", "compare"}, {"M", "values"}, {"m", "address"}};
    return {{"m", "address"}, {"M", "heat map"}, {"W", "row width"}, {"x", "type"}, {"v", "space"}, {"D", "close"}};
  }

 private:
  static void ask_for_reference(Model& model) {
    auto& view = model.preferences.memory;
    model.ask({.label = "Compare with FILE.npy [within TOLERANCE]",
               .text = view.reference,
               .on_answer = [&view](const std::string& text) {
                 auto file = trim(text);
                 arrays::take_tolerance(file);
                 view.reference = trim(text);
                 view.heat_map = true;
               }});
  }

  void show_values_at_cursor(MemoryView& view) {
    const auto chosen = heat_map_.chosen_element();
    if (!chosen) return;
    const auto [position, columns] = *chosen;
    view.heat_map = false;
    if (columns <= MemoryView::most_columns) view.columns = static_cast<int>(columns);
    first_row_ = static_cast<std::int64_t>(position / columns);
    first_column_ = static_cast<int>(position % columns);
  }

  static void ask_for_format(Model& model) {
    const auto choose = [&model](const std::string& name) {
      const auto format = parse_number_format(name);
      if (!format) fail("'{}' is no type of number.", name);
      model.preferences.memory.format = format;
    };
    const auto names = [] {
      return std::vector<std::string>{"float", "int", "uint", "hex", "half", "bfloat16", "double", "i64",  "u64",
                                      "x64",   "i16", "u16",  "x16", "i8",   "u8",       "x8",     "e4m3", "e5m2"};
    };
    model.ask({.kind = Question::Kind::choice, .label = "Type", .on_answer = choose, .choices = names});
  }

  void draw_table(const Canvas& canvas, const Answer<MemoryWindow>& window, const std::string& thread) {
    const auto format = window->format();
    int widest = static_cast<int>(window->heading_of(window->columns - 1).size());
    for (const auto& row : window->rows) {
      for (const auto bits : row) widest = std::max(widest, width_of(memory_text(bits, format)));
    }
    // Rows are labelled with their first element's index, and with its address where there is room.
    const auto last_row = window->first_row + std::ssize(window->rows) - 1;
    int index_width = 0;
    for (auto row = window->first_row; row <= last_row; ++row)
      index_width = std::max(index_width, width_of(window->index_of(row)) + 1);
    const int columns = window->columns - window->first_column;
    int address_width = width_of(fmt::format(" {:#x}", window->address_of(last_row, 0)));
    if (address_width + index_width + 1 + std::int64_t{columns} * (widest + 1) > canvas.width()) address_width = 0;
    const auto cells = canvas.right_of(address_width + index_width + 1);
    const int pitch = std::clamp(cells.width() / columns, widest + 1, widest + 3);
    const int shown = std::min(columns, cells.width() / pitch);
    cut_off_ = shown < columns;
    for (int column = 0; column < shown; ++column) {
      cells.put_right((column + 1) * pitch - 1, 0, window->heading_of(window->first_column + column), muted);
    }
    if (cut_off_) canvas.put(canvas.width() - 1, 0, U'→', strong());

    for (int at = 0; at < std::ssize(window->rows); ++at) {
      const auto row = window->first_row + at;
      const auto& values = window->rows[at];
      if (address_width > 0)
        canvas.put_right(address_width, at + 1, fmt::format("{:#x}", window->address_of(row, 0)), muted);
      canvas.put_right(address_width + index_width, at + 1, window->index_of(row), {Color::accent});
      const int count = std::min<int>(shown, std::ssize(values));
      for (int column = 0; column < count; ++column) {
        const auto text = memory_text(values[column], format);
        const auto name = fmt::format("{} {} {} {}", thread, window->array.space_name(), format.size,
                                      window->address_of(row, window->first_column + column));
        const bool changed = changes_.changed(window.epoch, name, std::to_string(values[column]));
        const bool odd = text == "NaN" || text == "inf";
        const auto style = odd ? strong(Color::bad) : changed ? changed_style : values[column] == 0 ? muted : plain;
        cells.put_right((column + 1) * pitch - 1, at + 1, text, style);
        if (changed) cells.put((column + 1) * pitch - 1, at + 1, U'*', style);
      }
      if (row == window->ragged_row) {
        draw_message(cells.part({count * pitch, at + 1, cells.width(), cells.height()}), window->trouble);
      }
    }
  }

  Query<MemoryWindow> window_;
  HeatMapView heat_map_;
  bool shows_heat_map_ = false;
  Changes changes_;
  std::string expression_;
  std::int64_t first_row_ = 0;
  int first_column_ = 0;
  int page_ = 1;
  bool cut_off_ = false;
};

}  // namespace

std::unique_ptr<Pane> make_memory_pane() { return std::make_unique<MemoryPane>(); }

}  // namespace warpsight::console
