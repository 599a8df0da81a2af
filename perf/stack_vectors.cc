#include "perf/stack_vectors.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "perf/recording.h"

namespace fdo {

#ifdef __x86_64__
namespace {

constexpr size_t kFourEntries = 4 * RawBranch::kSize;

[[gnu::target("avx2")]] __m256i Repeated(uint64_t word) {
  return _mm256_set1_epi64x(static_cast<int64_t>(word));
}

// Two words at `at`, and the same two of the entry after the next.
[[gnu::target("avx2")]] __m256i LoadOfTwoEntries(const char* at) {
  return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(at + 2 * RawBranch::kSize),
                             reinterpret_cast<const __m128i*>(at));
}

// The low half of each word becomes its CodeOffset.
[[gnu::target("avx2")]] __m256i TranslateFour(__m256i addresses, CodeWindow window,
                                              __m256i& any_inside) {
  // There is only a signed comparison.
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const __m256i distances = _mm256_add_epi64(addresses, Repeated(kSign - window.start));
  const __m256i inside = _mm256_cmpgt_epi64(Repeated(kSign + window.size), distances);
  any_inside = _mm256_or_si256(any_inside, inside);
  static_assert(kOutsideInKernel == kOutside - 1);
  return _mm256_blendv_epi8(_mm256_sub_epi64(Repeated(kOutside), _mm256_srli_epi64(addresses, 63)),
                            _mm256_add_epi64(distances, Repeated(window.code)), inside);
}

// Makes the keys of TraceCounts and the lookups of CountTable, as their scalar code does.
[[gnu::target("avx2")]] std::optional<bool> CountWithAvx2(std::string_view entries,
                                                          CodeWindow window, TraceCounts& traces) {
  constexpr size_t kFetchedAhead = 4096;
  const std::span<CountTable::Lookup> lookups = traces.RoomFor(entries.size() / RawBranch::kSize);
  auto* out = reinterpret_cast<__m256i*>(lookups.data());
  const __m128i shift = _mm_cvtsi32_si128(static_cast<int>(traces.table().shift()));
  __m256i any_inside = _mm256_setzero_si256();
  __m256i any_wrong = _mm256_setzero_si256();
  __m256i newer = Repeated(kOutside);
  for (size_t at = 0; at < entries.size(); at += kFourEntries) {
    const char* four = entries.data() + at;
    for (const size_t line : {0, 64}) {
      const uintptr_t ahead = reinterpret_cast<uintptr_t>(four) + kFetchedAhead + line;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the end of the file.
      __builtin_prefetch(reinterpret_cast<const void*>(ahead));
    }
    const __m256i even = TranslateFour(LoadOfTwoEntries(four), window, any_inside);
    const __m256i odd =
        TranslateFour(LoadOfTwoEntries(four + RawBranch::kSize), window, any_inside);
    const __m256i wide = _mm256_castps_si256(_mm256_shuffle_ps(
        _mm256_castsi256_ps(even), _mm256_castsi256_ps(odd), _MM_SHUFFLE(0, 2, 0, 2)));

    const __m256i flags = _mm256_unpackhi_epi64(LoadOfTwoEntries(four + 8),
                                                LoadOfTwoEntries(four + 8 + RawBranch::kSize));
    const __m256i speculation =
        _mm256_and_si256(flags, Repeated(3 << RawBranch::kSpeculationShift));
    any_wrong = _mm256_or_si256(
        any_wrong, _mm256_cmpeq_epi64(speculation, Repeated(RawBranch::kWrongPath
                                                            << RawBranch::kSpeculationShift)));

    // A range ends at the source of the entry before.
    const __m256i from = _mm256_srli_epi64(wide, 32);
    const __m256i rotated = _mm256_permute4x64_epi64(from, _MM_SHUFFLE(2, 1, 0, 3));
    const __m256i range_end = _mm256_blend_epi32(rotated, newer, 3);
    newer = rotated;
    const __m256i narrow =
        _mm256_or_si256(_mm256_slli_epi64(range_end, 1),
                        _mm256_and_si256(flags, Repeated(RawBranch::kMispredicted)));

    const __m256i hash = _mm256_add_epi64(
        _mm256_add_epi64(_mm256_mul_epu32(wide, Repeated(CountTable::kFactors[0])),
                         _mm256_mul_epu32(from, Repeated(CountTable::kFactors[1]))),
        _mm256_mul_epu32(narrow, Repeated(CountTable::kFactors[2])));
    const __m256i slot = _mm256_slli_epi64(_mm256_srl_epi32(hash, shift), 32);
    const __m256i rest = _mm256_or_si256(narrow, slot);
    _mm256_storeu_si256(out++, _mm256_unpacklo_epi64(wide, rest));
    _mm256_storeu_si256(out++, _mm256_unpackhi_epi64(wide, rest));
  }
  if (_mm256_testz_si256(any_wrong, any_wrong) == 0) return std::nullopt;
  if (_mm256_testz_si256(any_inside, any_inside) != 0) return false;
  traces.table().Increment(lookups);
  return true;
}

}  // namespace

std::optional<bool> CountStackWithVectors(std::string_view entries, CodeWindow window,
                                          TraceCounts& traces) {
  if (entries.size() % kFourEntries != 0 || !__builtin_cpu_supports("avx2")) return std::nullopt;
  return CountWithAvx2(entries, window, traces);
}

#else

std::optional<bool> CountStackWithVectors(std::string_view, CodeWindow, TraceCounts&) {
  return std::nullopt;
}

#endif

}  // namespace fdo
