#include "ui_tty/console/screen/line_editor.hpp"

#include <algorithm>

#include "base/unicode.hpp"

namespace warpsight::console {

void LineEditor::set(std::string text) {
  text_ = std::move(text);
  caret_ = text_.size();
}

std::size_t LineEditor::before(std::size_t at) const { return previous_character(text_, at); }
std::size_t LineEditor::after(std::size_t at) const { return next_character(text_, at); }

void LineEditor::cut(std::size_t from, std::size_t to, bool keep) {
  if (keep) cut_ = text_.substr(from, to - from);
  text_.erase(from, to - from);
  caret_ = from;
}

bool LineEditor::on_key(Key key) {
  using keys::control;
  switch (key) {
    case keys::left:
    case control('b'): caret_ = before(caret_); break;
    case keys::right:
    case control('f'): caret_ = after(caret_); break;
    case keys::home:
    case control('a'): caret_ = 0; break;
    case keys::end:
    case control('e'): caret_ = text_.size(); break;
    case keys::backspace: cut(before(caret_), caret_, false); break;
    case keys::erase:
    case control('d'): cut(caret_, after(caret_), false); break;
    case control('u'): cut(0, caret_, true); break;
    case control('k'): cut(caret_, text_.size(), true); break;
    case control('w'): {
      auto start = caret_;
      while (start > 0 && text_[start - 1] == ' ') --start;
      while (start > 0 && text_[start - 1] != ' ') --start;
      cut(start, caret_, true);
      break;
    }
    default: {
      if (!keys::is_text(key) && key != control('y')) return false;
      const auto typed = key == control('y') ? cut_ : utf8(key);
      text_.insert(caret_, typed);
      caret_ += typed.size();
    }
  }
  return true;
}

void LineEditor::draw(const Canvas& canvas) const {
  const int column = width_of(std::string_view(text_).substr(0, caret_));
  const int scrolled = std::max(0, column - canvas.width() + 2);
  canvas.put(-scrolled, 0, text_);
  canvas.place_caret(column - scrolled, 0);
}

}  // namespace warpsight::console
