package dev.thaw.integration.filter;

import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/**
 * A condition on {@link RandomOrders}.
 *
 * @param forDuckDb the same, in which each test of a broken record's fields is unknown
 */
record RandomCondition(String text, String forDuckDb) {
  private static final List<String> OPERATORS = List.of("=", "<>", "<", "<=", ">", ">=");

  /** {@code usesParts} allows keys, headers and the like beside the value's fields. */
  static RandomCondition of(Random random, int rows, int depth, boolean usesParts) {
    int kind = random.nextInt(depth == 0 ? 1 : 5);
    if (kind == 0) {
      boolean isPart = usesParts && random.nextInt(4) == 0;
      String test = isPart ? testOfPart(random, rows) : testOfField(random, rows);
      return new RandomCondition(
          test, isPart ? test : "(case when not is_broken then %s end)".formatted(test));
    }
    RandomCondition one = of(random, rows, depth - 1, usesParts);
    RandomCondition other = of(random, rows, depth - 1, usesParts);
    String shape = kind == 1 ? "not (%s)" : kind == 2 ? "(%s or %s)" : "(%s AND %s)";
    return new RandomCondition(
        shape.formatted(one.text, other.text), shape.formatted(one.forDuckDb, other.forDuckDb));
  }

  private static String testOfPart(Random random, int rows) {
    return switch (random.nextInt(5)) {
      case 0 -> test(random, "kafka_offset", () -> "" + random.nextInt(rows / 2));
      case 1 -> test(random, "kafka_timestamp", () -> time(random.nextInt(rows)));
      case 2 -> test(random, "headers.trace", () -> "'t" + random.nextInt(3) + "'");
      case 3 -> test(random, "kafka_partition", () -> "" + random.nextInt(2));
      default -> test(random, "kafka_key", () -> "'k" + random.nextInt(rows / 3) + "'");
    };
  }

  private static String testOfField(Random random, int rows) {
    Supplier<String> city = () -> "'c" + random.nextInt(6) + "'";
    return switch (random.nextInt(11)) {
      case 0, 1 -> test(random, "id", () -> random.nextInt(rows) + pick(random, "", "", ".5"));
      case 2 -> test(random, "amount", () -> "" + (random.nextInt(400) / 4.0 - 10));
      case 3 ->
          test(
              random,
              "REGION",
              () ->
                  "'"
                      + RandomOrders.REGIONS.get(random.nextInt(RandomOrders.REGIONS.size()))
                      + "'");
      case 4 ->
          "region "
              + pick(random, "like", "not like", "ilike")
              + " "
              + pick(
                  random, "'E%'", "'%U'", "'E_'", "'_rmel'", "'%'", "'E!_U' escape '!'", "'%R%E'");
      case 5 ->
          pick(
              random,
              "paid",
              "paid = false",
              "paid is not true",
              "paid is false",
              "paid is null",
              "ship is null",
              "ship is not null");
      case 6 -> test(random, "seen", () -> time(3600L * random.nextInt(rows)));
      case 7 -> test(random, "ship.city", city);
      case 8 -> test(random, "ship.weight", () -> "" + random.nextInt(10));
      case 9 -> pick(random, "ship.weight < amount", "coupon = ship.city", "50 < amount");
      default -> test(random, "coupon", city);
    };
  }

  private static String test(Random random, String field, Supplier<String> literal) {
    String not = pick(random, "", "not ");
    return field
        + switch (random.nextInt(8)) {
          case 0 -> " is " + not + "null";
          case 1 ->
              " %sin (%s, %s, %s)"
                  .formatted(
                      not,
                      literal.get(),
                      literal.get(),
                      random.nextInt(4) == 0 ? "null" : literal.get());
          case 2 -> " %sbetween %s and %s".formatted(not, literal.get(), literal.get());
          case 3 -> " = " + literal.get();
          default -> " " + OPERATORS.get(random.nextInt(OPERATORS.size())) + " " + literal.get();
        };
  }

  private static String time(long seconds) {
    return "'"
        + Instant.ofEpochMilli(RandomOrders.START)
            .plusSeconds(seconds)
            .toString()
            .replace('T', ' ')
            .replace("Z", "")
        + "'";
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
