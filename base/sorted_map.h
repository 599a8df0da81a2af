// A map that is one sorted array. Walking it is a loop, and adding two is a merge.
//
// Inserting or erasing moves the entries that follow, and so invalidates references. Code that
// meets keys in no order either sorts them first or goes through a SortedMapFiller.

#ifndef FDO_BASE_SORTED_MAP_H_
#define FDO_BASE_SORTED_MAP_H_

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace fdo {

template <class Key, class Value>
class SortedMap {
 public:
  struct Entry {
    Key first;
    Value second;

    friend bool operator==(const Entry&, const Entry&) = default;
  };
  using value_type = Entry;
  using iterator = Entry*;
  using const_iterator = const Entry*;

  SortedMap() = default;
  SortedMap(std::initializer_list<Entry> entries) {
    for (const Entry& entry : entries) (*this)[entry.first] = entry.second;
  }

  Entry* begin() { return entries_.data(); }
  Entry* end() { return begin() + size(); }
  const Entry* begin() const { return entries_.data(); }
  const Entry* end() const { return begin() + size(); }
  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  void clear() { entries_.clear(); }
  void reserve(size_t size) { entries_.reserve(size); }

  const Entry* lower_bound(const Key& key) const { return Search(begin(), end(), key); }
  Entry* lower_bound(const Key& key) { return Search(begin(), end(), key); }
  const Entry* find(const Key& key) const { return Found(lower_bound(key), end(), key); }
  Entry* find(const Key& key) { return Found(lower_bound(key), end(), key); }
  bool contains(const Key& key) const { return find(key) != end(); }

  // The key must be there.
  const Value& at(const Key& key) const { return entries_.at(find(key) - begin()).second; }

  std::pair<Entry*, bool> try_emplace(const Key& key) {
    Entry* place = empty() || entries_.back().first < key ? end() : lower_bound(key);
    if (place != end() && place->first == key) return {place, false};
    return {InsertAt(place, key), true};
  }
  Value& operator[](const Key& key) { return try_emplace(key).first->second; }

  // `place` must be the key's lower bound, and the key new.
  Entry* InsertAt(const Entry* place, const Key& key) {
    return &*entries_.insert(entries_.begin() + (place - begin()), Entry{key, {}});
  }

  // Returns the entry after it.
  Entry* erase(const Entry* entry) {
    const ptrdiff_t index = entry - begin();
    entries_.erase(entries_.begin() + index);
    return begin() + index;
  }

  // Asks `goes(entry)` once for each entry, in order. It may change the entry's value, but must
  // not look at the map.
  template <class Predicate>
  void EraseIf(Predicate goes) {
    Entry* kept = begin();
    for (Entry& entry : entries_) {
      if (goes(entry)) continue;
      if (kept != &entry) *kept = std::move(entry);
      ++kept;
    }
    entries_.erase(entries_.begin() + (kept - begin()), entries_.end());
  }

  // Calls `add((*this)[key], value)` for each entry of another sorted map.
  template <class Map, class Add>
  void Merge(Map&& from, Add add) {
    size_t missing = empty() ? from.size() : 0;
    Entry* next = begin();
    for (auto entry = from.begin(); entry != from.end() && !empty(); ++entry) {
      if (next == end() || next->first != entry->first) next = Search(next, end(), entry->first);
      if (next == end() || next->first != entry->first) {
        ++missing;
      } else {
        add((next++)->second, entry->second);
      }
    }
    // The new entries go in from the back, so that each old one moves once.
    size_t old = size();
    entries_.resize(old + missing);
    for (auto entry = from.end(); missing > 0;) {
      --entry;
      for (; old > 0 && entry->first < entries_[old - 1].first; --old) {
        entries_[old - 1 + missing] = std::move(entries_[old - 1]);
      }
      if (old > 0 && entries_[old - 1].first == entry->first) continue;
      Entry& added = entries_[old + --missing] = Entry{entry->first, {}};
      add(added.second, entry->second);
    }
  }

  // Not defaulted, as that would need a Value that may hold this very map to be complete.
  friend bool operator==(const SortedMap& a, const SortedMap& b) {
    return a.entries_ == b.entries_;
  }

 private:
  template <class Pointer>
  static Pointer Search(Pointer first, Pointer last, const Key& key) {
    return std::partition_point(first, last, [&](const Entry& entry) { return entry.first < key; });
  }

  template <class Pointer>
  static Pointer Found(Pointer place, Pointer end, const Key& key) {
    return place != end && place->first == key ? place : end;
  }

  std::vector<Entry> entries_;
};

// Gives the entries of a map for keys that come in any order, as those of a file do.
//
// Files mostly list their keys in order, and runs of one program have nearly the same keys. So the
// entry after the last one is tried first. New keys that would move many entries wait in a tree.
template <class Key, class Value>
class SortedMapFiller {
 public:
  using Map = SortedMap<Key, Value>;

  explicit SortedMapFiller(Map& map) : map_(&map) {}

  // Steps to the next entry and returns its value, if `is_wanted(key)`. This spares making a key.
  template <class Predicate>
  Value* NextIf(Predicate is_wanted) {
    if (next_ >= map_->size() || !is_wanted(map_->begin()[next_].first)) return nullptr;
    return &map_->begin()[next_++].second;
  }

  // The reference lasts until the next call.
  Value& operator[](const Key& key) {
    if (Value* value = NextIf([&](const Key& next) { return next == key; })) return *value;
    return Search(key);
  }

  // The map is whole only after this.
  void Finish() {
    if (waiting_ == nullptr) return;
    map_->Merge(*waiting_, [](Value& place, Value& value) { place = std::move(value); });
    waiting_.reset();
  }

 private:
  static constexpr ptrdiff_t kMostMoved = 64;

  Value& Search(const Key& key) {
    const bool is_last = map_->empty() || map_->end()[-1].first < key;
    auto* place = is_last ? map_->end() : map_->lower_bound(key);
    next_ = place - map_->begin();
    if (place == map_->end() || place->first != key) {
      // A key that waits stays as far from the end, so it is never inserted here as well.
      if (map_->end() - place > kMostMoved) {
        if (waiting_ == nullptr) waiting_ = std::make_unique<std::map<Key, Value>>();
        return (*waiting_)[key];
      }
      place = map_->InsertAt(place, key);
    }
    ++next_;
    return place->second;
  }

  Map* map_;
  size_t next_ = 0;
  std::unique_ptr<std::map<Key, Value>> waiting_;
};

}  // namespace fdo

#endif  // FDO_BASE_SORTED_MAP_H_
