package dev.thaw.storage.condition;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NumberRangesTest {
  @ParameterizedTest
  @ValueSource(strings = {"long", "decimal(9,2)", "float", "double", "date", "timestamptz"})
  void everyStoredNumberGetsTheAnswerOfTheTestItself(String type) {
    StoredColumn column = new StoredColumn(1, Types.fromPrimitiveString(type), false);
    boolean isTime = type.equals("date") || type.equals("timestamptz");
    List<String> literals =
        isTime
            ? List.of("'1970-01-01'", "'1970-01-02 12:00:00'", "'1969-12-31T23:59:59.999999Z'")
            : List.of("0", "1.1", "-2", "0.01", "1e30", "9223372036854775807");
    LongStream stored =
        type.equals("float") || type.equals("double")
            ? LongStream.concat(
                LongStream.of(-1),
                DoubleStream.of(
                        0,
                        -0.0,
                        1.1,
                        1.1f,
                        Math.nextUp(1.1),
                        -2,
                        Double.NaN,
                        Double.POSITIVE_INFINITY,
                        Double.NEGATIVE_INFINITY)
                    .mapToLong(Double::doubleToLongBits))
            : LongStream.concat(
                LongStream.range(-210, 210),
                type.equals("date")
                    ? LongStream.of(Integer.MIN_VALUE, Integer.MAX_VALUE)
                    : LongStream.of(Long.MIN_VALUE, Long.MAX_VALUE));
    long[] numbers = stored.toArray();

    for (String literal : literals) {
      for (String shape :
          List.of(
              "= %s",
              "<> %s", "< %s", "<= %s", "> %s", ">= %s", "not in (%s, " + literals.get(1) + ")")) {
        ValueTest test =
            ConditionParser.parse("a " + shape.replace("%s", literal)).tests().get(0).test();
        NumberRanges ranges = NumberRanges.of(column, test).orElseThrow();
        for (long number : numbers) {
          assertThat(ranges.contains(number))
              .as("%s on %s", test, column.ofNumber(number))
              .isEqualTo(test.holds(column.ofNumber(number)));
        }
      }
    }
  }
}
