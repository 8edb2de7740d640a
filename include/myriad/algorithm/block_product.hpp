// c -= a b for a tile of c in the registers of a block, while a and b pass through shared memory.
//
// Each element takes its terms one by one in order, on tensor cores too, so a blocked elimination rounds as an
// unblocked one does.
#pragma once

#include <cstdint>

#include "../core/config.hpp"
#include "../core/operand.hpp"
#include "arithmetic.hpp"
#include "panel_update.hpp"
#include "product.hpp"
#include "team.hpp"

namespace myriad::detail {

/// A few terms' worth of one factor in shared memory. A line is a row of a or a column of b. Lines are dealt out
/// cyclically to `Lanes` lanes, and `Run` of one lane's lie together.
template <class S, int Lines, int Lanes, int Run>
struct ProductSlice {
  static constexpr int depth = sizeof(S) == 16 ? 8 : 16;
  /// How many terms a product on tensor cores has.
  static constexpr int terms_at_once = is_complex<S> ? 2 : 4;
  static constexpr int pitch = Lines + (on_tensor_cores<S> ? 4 : 16 / int{sizeof(S)});

  alignas(16) S at[depth * pitch];

  /// The padding and the skew spread reads, and writes in either direction, over the banks. The offsets of indices
  /// with no bits in common add up.
  MYRIAD_INLINE static int offset(unsigned line, unsigned term) {
    const unsigned place = line / (Lanes * Run) * (Lanes * Run) + line % Lanes * Run + line / Lanes % Run;
    return static_cast<int>(place + term * pitch + (on_tensor_cores<S> ? term / terms_at_once : 0));
  }

  /// Starts to copy `from(line, term)`, padded with zeros. Neighbouring threads read neighbouring addresses.
  template <class Team>
  MYRIAD_INLINE void fetch(const Team& team, Matrix<const S> from, int lines, int terms) {
    if (from.row_step == 1 || from.row_step == -1) {
      fetch_along<Lines>(team, from, lines, terms, [](unsigned line, unsigned term) { return offset(line, term); });
    } else {
      fetch_along<depth>(team, from.transposed(), terms, lines,
                         [](unsigned term, unsigned line) { return offset(line, term); });
    }
  }

 private:
  template <int Length, class Team, class Offset>
  MYRIAD_INLINE void fetch_along(const Team& team, Matrix<const S> from, int rows, int cols, Offset offset_of) {
    constexpr int apart = Team::size / Length;
    static_assert(Team::size % Length == 0 && Lines * depth % Team::size == 0);
    const unsigned row = static_cast<unsigned>(team.rank()) % Length;
    const unsigned col = static_cast<unsigned>(team.rank()) / Length;
    const int left = static_cast<int>(row) < rows ? cols - static_cast<int>(col) : 0;
    const S* element = &from(row, col);
    S* const first = at + offset_of(row, col);
    MYRIAD_UNROLL
    for (int done = 0; done < Lines * depth / Length; done += apart, element += apart * from.col_step) {
      team.threads().start_copy_or_zero(first + offset_of(0, static_cast<unsigned>(done)), element, done < left);
    }
  }
};

/// A block of `Down` x `Across` warps. Lane t of group g holds elements (g + 8 i, t + 4 j) of its warp's tile.
template <class S, int Down, int Across, int LaneRows, int LaneCols>
struct ProductShape {
  static constexpr int down = Down;
  static constexpr int warps = Down * Across;
  static constexpr int lane_rows = LaneRows;
  static constexpr int lane_cols = LaneCols;
  static constexpr int warp_rows = 8 * lane_rows;
  static constexpr int warp_cols = 4 * lane_cols;
  static constexpr int rows = Down * warp_rows;
  static constexpr int cols = Across * warp_cols;
  static constexpr int row_run = on_tensor_cores<S> ? 1 : 16 / int{sizeof(S)};
  static constexpr int col_run = on_tensor_cores<S> ? 2 : 16 / int{sizeof(S)};

  struct Slices {
    ProductSlice<S, rows, 8, row_run> a;
    ProductSlice<S, cols, 4, col_run> b;
  };
};

/// The eight lanes of a warp that share columns of its tile.
template <class Threads>
class ColumnLanes {
 public:
  static constexpr int lanes = 8;

  MYRIAD_INLINE explicit ColumnLanes(Threads threads) : warp_(threads) {}

  [[nodiscard]] MYRIAD_INLINE int lane() const { return warp_.group(); }

  template <class Value>
  [[nodiscard]] MYRIAD_INLINE Value broadcast(Value value, int from_lane) const {
    return warp_.from_rank(value, 4 * from_lane + warp_.lane());
  }

 private:
  Team<Threads, 4, 8> warp_;
};

template <class S, class Shape, class Threads>
class BlockProduct {
  using Block = Team<Threads, warp_size, Shape::warps>;
  using Slices = typename Shape::Slices;
  using Left = decltype(Slices::a);
  using Right = decltype(Slices::b);
  static constexpr int lane_rows = Shape::lane_rows;
  static constexpr int lane_cols = Shape::lane_cols;

 public:
  S tile[lane_rows][lane_cols];

  /// The tile is the first `rows` x `cols` elements of `c`, as far as the shape holds them.
  MYRIAD_INLINE BlockProduct(const Block& block, Matrix<S> c, int rows, int cols)
      : block_(block), warp_(block.threads()), c_(c), rows_(rows), cols_(cols) {}

  [[nodiscard]] MYRIAD_INLINE bool warp_is_idle() const { return top() >= rows_ || left() >= cols_; }

  /// Loads the tile and subtracts a b.
  MYRIAD_INLINE void compute(Factor<S> a, Matrix<const S> b, int terms, Slices (&slices)[2]) {
    const auto fetch = [&](int first, Slices& to) {
      to.a.fetch(block_, a.matrix.from(0, first), rows_, terms - first);
      to.b.fetch(block_, b.transposed().from(0, first), cols_, terms - first);
    };
    if (terms > 0) fetch(0, slices[0]);
    for_each_stored([&](S& held, const S* element, bool inside) { held = load_if(inside, element); });
    // Tensor cores only add.
    for_each([](S& held) { held = negate(held); });
    MYRIAD_UNROLL_BY(1)
    for (int next = Left::depth, turn = 0; next - Left::depth < terms; next += Left::depth, turn ^= 1) {
      block_.threads().finish_copies();
      block_.sync();
      if (next < terms) fetch(next, slices[turn ^ 1]);
      if (!warp_is_idle()) add_products(slices[turn], a.conjugate);
    }
    for_each([](S& held) { held = unsigned_zeros(negate(held)); });
  }

  MYRIAD_INLINE void store() {
    for_each_stored([](S held, S* element, bool inside) {
      if (inside) *element = held;
    });
  }

  template <class Visit>
  MYRIAD_INLINE void for_each(Visit visit) {
    MYRIAD_UNROLL
    for (int e = 0; e < lane_rows * lane_cols; ++e) visit(tile[e % lane_rows][e / lane_rows]);
  }

 private:
  [[nodiscard]] MYRIAD_INLINE int top() const { return block_.group() % Shape::down * Shape::warp_rows; }
  [[nodiscard]] MYRIAD_INLINE int left() const { return block_.group() / Shape::down * Shape::warp_cols; }

  template <class Visit>
  MYRIAD_INLINE void for_each_stored(Visit visit) {
    // The shuffles change nothing, but keep the compiler from holding every address from the loads to the stores.
    const int row = warp_.exchange(top() + warp_.group(), 0);
    const int col = warp_.exchange(left() + warp_.lane(), 0);
    for_each_strided(tile, Matrix<S>{&c_(row, col), 8 * c_.row_step, 4 * c_.col_step}, (rows_ - row + 7) >> 3,
                     (cols_ - col + 3) >> 2, visit);
  }

  MYRIAD_INLINE void add_products(const Slices& slices, bool conjugate) {
    const S* const a = slices.a.at + top() + warp_.group() * Shape::row_run;
    const S* const b = slices.b.at + left();
    if constexpr (on_tensor_cores<S>) {
      MYRIAD_UNROLL
      for (unsigned k = 0; k < Left::depth; k += Left::terms_at_once) {
        add_on_tensor_cores(a + Left::offset(0, k), b + Right::offset(0, k) + warp_.group(), conjugate);
      }
    } else {
      MYRIAD_UNROLL_BY(4)
      for (int k = 0; k < Left::depth; ++k) {
        add_term(a + k * Left::pitch, b + k * Right::pitch + warp_.lane() * Shape::col_run, conjugate);
      }
    }
  }

  MYRIAD_INLINE void add_term(const S* a, const S* b, bool conjugate) {
    constexpr int run = Shape::row_run;
    Packed<S, run> left_runs[lane_rows / run];
    MYRIAD_UNROLL
    for (int i = 0; i < lane_rows; i += run) {
      left_runs[i / run] = *reinterpret_cast<const Packed<S, run>*>(a + 8 * i);
      MYRIAD_UNROLL
      for (S& value : left_runs[i / run].at) value = conjugate_if(conjugate, value);
    }
    MYRIAD_UNROLL
    for (int j = 0; j < lane_cols; j += run) {
      const auto right_run = *reinterpret_cast<const Packed<S, run>*>(b + 4 * j);
      MYRIAD_UNROLL
      for (int e = 0; e < lane_rows * run; ++e) {
        const int i = e % lane_rows;
        S& sum = tile[i][j + e / lane_rows];
        sum = multiply_add(left_runs[i / run].at[i % run], right_run.at[e / lane_rows], sum);
      }
    }
  }

  /// A complex element of a is the real matrix [re -im; im re], whose rows are 8 apart.
  MYRIAD_INLINE void add_on_tensor_cores(const S* a, const S* b, [[maybe_unused]] bool conjugate) {
    constexpr int parts = is_complex<S> ? 2 : 1;
    const int term = warp_.lane() / parts;
    const int part = warp_.lane() % parts;
    const auto read = [](const S* element, int which) { return reinterpret_cast<const double*>(element)[which]; };
    a += term * Left::pitch;
    b += term * Right::pitch;
    constexpr int products = lane_rows * parts / 2;
    double upper[products];
    double lower[products];
    MYRIAD_UNROLL
    for (int i = 0; i < products; ++i) {
      if constexpr (is_complex<S>) {
        upper[i] = negate_if(part == 1 && !conjugate, read(a + 8 * i, part));
        lower[i] = negate_if(part == 0 && conjugate, read(a + 8 * i, 1 - part));
      } else {
        upper[i] = a[16 * i];
        lower[i] = a[16 * i + 8];
      }
    }
    MYRIAD_UNROLL
    for (int j = 0; j < lane_cols; j += 2) {
      const double right = read(b + 4 * j, part);
      MYRIAD_UNROLL
      for (int i = 0; i < products; ++i) warp_.add_product(sums_of(i, j), upper[i], lower[i], right);
    }
  }

  /// In integer arithmetic, which leaves the floating-point pipe to the tensor cores.
  MYRIAD_INLINE static double negate_if(bool wanted, double x) {
    return bit_cast<double>(bit_cast<std::uint64_t>(x) ^ std::uint64_t{wanted ? 1U : 0U} << 63U);
  }

  MYRIAD_INLINE ProductSums sums_of(int i, int j) {
    if constexpr (is_complex<S>) {
      return {tile[i][j].re, tile[i][j + 1].re, tile[i][j].im, tile[i][j + 1].im};
    } else {
      return {tile[2 * i][j], tile[2 * i][j + 1], tile[2 * i + 1][j], tile[2 * i + 1][j + 1]};
    }
  }

  Block block_;
  Team<Threads, 4, 8> warp_;
  Matrix<S> c_;
  int rows_, cols_;
};

}  // namespace myriad::detail
