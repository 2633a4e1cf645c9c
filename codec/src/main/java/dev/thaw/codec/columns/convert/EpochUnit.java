package dev.thaw.codec.columns.convert;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/** The unit of a number that counts time since 1970. */
enum EpochUnit {
  DAYS("86400"),
  S("1"),
  MS("1e-3"),
  US("1e-6"),
  NS("1e-9");

  /** The likely times, March 1973 to November 2286, have no number under two units. */
  private static final BigDecimal FIRST_LIKELY = new BigDecimal("1e8");

  private static final BigDecimal LAST_LIKELY = new BigDecimal("1e10");
  private static final BigDecimal LAST_DAY =
      BigDecimal.valueOf(Instant.parse("9999-12-31T00:00:00Z").getEpochSecond());

  private final BigDecimal seconds;

  EpochUnit(String seconds) {
    this.seconds = new BigDecimal(seconds);
  }

  static Optional<EpochUnit> named(String name) {
    return Arrays.stream(values())
        .filter(unit -> name.equalsIgnoreCase("epoch-" + unit))
        .findFirst();
  }

  /** Returns the unit under which the number is a likely time. */
  static Optional<EpochUnit> guess(BigDecimal count) {
    // Databases mark "never" with 9999-12-31, which the next finer unit would put in 1978.
    if (MS.isLastDay(count) || US.isLastDay(count)) {
      return Optional.empty();
    }
    return Stream.of(MS, S, US, NS).filter(unit -> unit.isLikely(count)).findFirst();
  }

  /** Throws if the time is out of range. */
  Instant instant(BigDecimal count) {
    BigDecimal exact = count.multiply(seconds);
    BigDecimal whole = exact.setScale(0, RoundingMode.FLOOR);
    return Instant.ofEpochSecond(
        whole.longValueExact(), exact.subtract(whole).movePointRight(9).longValue());
  }

  boolean isLastDay(BigDecimal count) {
    return isBetween(count, LAST_DAY, LAST_DAY.add(DAYS.seconds));
  }

  private boolean isLikely(BigDecimal count) {
    return isBetween(count, FIRST_LIKELY, LAST_LIKELY);
  }

  private boolean isBetween(BigDecimal count, BigDecimal firstSecond, BigDecimal endSecond) {
    BigDecimal exact = count.multiply(seconds);
    return exact.compareTo(firstSecond) >= 0 && exact.compareTo(endSecond) < 0;
  }
}
