package dev.thaw.storage.condition;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConditionParserTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "a = = 1 | character 5 | `=`",
        "a = 1 b | character 7 | `b`",
        "a == 1 | character 4 | cannot be read",
        "a = 1; drop table t | character 6 | `;`",
        "a = 'x | character 5 | quote",
        "a = ‘x’ | character 5 | quote",
        "a = 1 and (b = 2 | character 11 | bracket",
        "a = 1 and | character | ",
        "a + 1 > 2 | character 1 | only columns",
        "b = 1 or lower(a) = 'x' | character 10 | only columns",
        "a in (select 1) | character 7 | select",
        "a in (1, b) | character 10 | only constants",
        "a = null | character 5 | IS NULL",
        "'a' = 'a' | character 1 | must be a column",
        "items[0].sku = 1 | character 1 | `columns`",
        "a like b | character 8 | single quotes",
        "a > date '2026-13-45' | character 5 | not a valid constant",
        "a similar to 'x' | character | only columns",
        "a > 1e99999 | character 5 | not a valid constant",
      })
  void aMistakeIsRefusedWithItsPosition(String text, String position, String cause) {
    assertThatThrownBy(() -> ConditionParser.parse(text))
        .isInstanceOf(ConditionException.class)
        .hasMessageContaining("at " + position)
        .hasMessageContaining(cause == null ? "" : cause);
  }

  @Test
  @Timeout(20)
  void lengthAndDepthAreLimitedAndWhatIsBelowTheLimitsWorks() {
    assertThatThrownBy(() -> ConditionParser.parse("a = '" + "x".repeat(65_536) + "'"))
        .hasMessageContaining("65,536");
    assertThatThrownBy(() -> ConditionParser.parse("(".repeat(33) + "a = 1" + ")".repeat(33)))
        .hasMessageContaining("character 33: brackets and NOT may nest at most 32");
    assertThatThrownBy(
            () -> ConditionParser.parse("not (b = 1 and ".repeat(32) + "a = = 1" + ")".repeat(32)))
        .isInstanceOf(ConditionException.class);
    assertThatThrownBy(() -> ConditionParser.parse("not ".repeat(16_000) + "a"))
        .isInstanceOf(ConditionException.class);

    assertThatThrownBy(() -> ConditionParser.parse("f(" + "a+".repeat(30_000) + "a) = 1"))
        .isInstanceOf(ConditionException.class);
    assertThat(holds("not (a = 0 or ".repeat(32) + "a = 1" + ")".repeat(32), 1L)).isTrue();
    assertThat(
            holds(IntStream.range(0, 5000).mapToObj(i -> "a=" + i).collect(joining(" or ")), 4999L))
        .isTrue();
    assertThat(
            holds(
                IntStream.range(0, 10_000)
                    .mapToObj(String::valueOf)
                    .collect(joining(",", "a in (", ")")),
                9999L))
        .isTrue();
    assertThat(holds("a like '" + "%a".repeat(200) + "%b'", "a".repeat(5000))).isFalse();
  }

  @Test
  void namesMayBeQuotedInTheWayOfAnyEngine() {
    assertThat(
            ConditionParser.parse("a.\"b \"\"c\".`d`['e''f'] = 1 and größe = 2 and key = 3")
                .fields())
        .containsExactly(
            new FieldName(List.of("a", "b \"c", "d", "e'f"), 1),
            new FieldName(List.of("größe"), 31),
            new FieldName(List.of("key"), 45));
  }

  @Test
  void numbersCompareByValueAndNanIsTheGreatest() {
    assertThat(holds("a = 9007199254740993", 9007199254740992L)).isFalse();
    assertThat(holds("a < 99999999999999999999", Long.MAX_VALUE)).isTrue();
    assertThat(holds("a = 1.50", new BigDecimal("1.5"))).isTrue();
    assertThat(holds("a = 1.1", 1.1f)).isTrue();
    assertThat(holds("a in (0)", -0.0)).isTrue();
    assertThat(holds("a > 1e300", Double.NaN)).isTrue();
    assertThat(holds("a = '42'", 42L)).isTrue();
    assertThat(holds("a <> 1", "text")).isFalse();
    assertThat(holds("a not in (1)", "text")).isFalse();
  }

  @Test
  void statisticsThatLeaveOutNanRuleOutNoGreaterValue() {
    ValueTest greater = ConditionParser.parse("a > 5").tests().get(0).test();

    assertThat(greater.mayHold(1.0, 2.0)).isTrue();
    assertThat(greater.mayHold(1L, 2L)).isFalse();
  }

  private static boolean holds(String text, Object value) {
    return ConditionParser.parse(text).holds(field -> SqlValues.of(value));
  }
}
