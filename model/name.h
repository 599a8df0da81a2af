// The name of a function, interned: a profile holds each spelling once, however often it is used.
//
// A Name is one pointer, so copying, hashing and testing for equality cost nothing. Names order as
// their text does, which keeps output independent of the order of interning. Spellings are never
// changed or freed, so names can pass between profiles and threads.

#ifndef FDO_MODEL_NAME_H_
#define FDO_MODEL_NAME_H_

#include <compare>
#include <concepts>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace fdo {

class Name;

template <class Text>
concept PlainText = !std::same_as<Text, Name> && std::convertible_to<Text, std::string_view>;

// NOLINTBEGIN(google-explicit-constructor): a name stands in for its text, both ways.
class Name {
 public:
  Name() = default;

  // Looks the text up, so a loop should make its names beforehand.
  Name(std::string_view text);
  Name(const std::string& text) : Name(std::string_view(text)) {}
  Name(const char* text) : Name(std::string_view(text)) {}

  const std::string& str() const { return *text_; }
  operator const std::string&() const { return *text_; }
  operator std::string_view() const { return *text_; }
  bool empty() const { return text_ == &kEmpty; }

  friend bool operator==(Name a, Name b) { return a.text_ == b.text_; }
  friend std::strong_ordering operator<=>(Name a, Name b) {
    return a == b ? std::strong_ordering::equal : *a.text_ <=> *b.text_;
  }

  // Comparing with text does not intern it.
  template <PlainText Text>
  friend bool operator==(const std::same_as<Name> auto& name, const Text& text) {
    return std::string_view(name) == std::string_view(text);
  }
  template <PlainText Text>
  friend std::strong_ordering operator<=>(const std::same_as<Name> auto& name, const Text& text) {
    return std::string_view(name) <=> std::string_view(text);
  }

 private:
  static const std::string kEmpty;

  const std::string* text_ = &kEmpty;
};
// NOLINTEND(google-explicit-constructor)

}  // namespace fdo

template <>
struct std::hash<fdo::Name> {
  size_t operator()(fdo::Name name) const noexcept { return hash<const void*>()(&name.str()); }
};

#endif  // FDO_MODEL_NAME_H_
