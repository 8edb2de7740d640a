// Division of many numbers by one that is known only at run time.
#pragma once

#include <cstdint>

#include "config.hpp"

namespace myriad::detail {

struct Division {
  int quotient, remainder;
};

/// Multiplies by a rounded-up reciprocal, which is exact for every dividend that is not negative.
class IntegerDivisor {
 public:
  explicit IntegerDivisor(int divisor) : divisor_(divisor) {
    while (std::int64_t{1} << (shift_ - 31) < divisor) ++shift_;
    factor_ = static_cast<std::uint32_t>(divide_up<std::int64_t>(std::int64_t{1} << shift_, larger(1, divisor)));
  }

  [[nodiscard]] MYRIAD_INLINE int value() const { return divisor_; }

  [[nodiscard]] MYRIAD_INLINE Division divide(int dividend) const {
    const auto quotient = static_cast<int>(std::uint64_t{static_cast<std::uint32_t>(dividend)} * factor_ >> shift_);
    return {quotient, dividend - quotient * divisor_};
  }

 private:
  int divisor_;
  int shift_ = 31;
  std::uint32_t factor_;
};

}  // namespace myriad::detail
