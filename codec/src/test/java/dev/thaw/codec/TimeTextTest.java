package dev.thaw.codec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.value.TimeText;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeTextTest {
  @Test
  void agreesWithTheJdkOnTimesThatItWrites() {
    Random random = new Random(1);
    for (int i = 0; i < 2000; i++) {
      OffsetDateTime time =
          Instant.ofEpochSecond(
                  random.nextLong(-60_000_000_000L, 250_000_000_000L)
                      / (i % 2 == 0 ? 60 : 1)
                      * (i % 2 == 0 ? 60 : 1),
                  i % 3 == 0 ? random.nextInt(1_000_000_000) : 0)
              .atOffset(ZoneOffset.ofTotalSeconds(900 * random.nextInt(-48, 56)));
      OffsetDateTime cut = time.truncatedTo(ChronoUnit.MICROS);

      assertThat(TimeText.parse(time.toString()))
          .isEqualTo(cut.withOffsetSameInstant(ZoneOffset.UTC));
      assertThat(TimeText.parse(time.toLocalDateTime().toString()))
          .isEqualTo(cut.toLocalDateTime());
      assertThat(TimeText.parse(time.toLocalDate().toString())).isEqualTo(cut.toLocalDate());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "2016-12-31T23:59:60Z, 2016-12-31T23:59:59Z",
    "2024-02-29t10:00:00.5z, 2024-02-29T10:00:00.500Z",
    "2024-02-29 10:00:00+01, 2024-02-29T09:00Z",
    "2024-02-29 10:00:00-0130, 2024-02-29T11:30Z",
    "2024-02-29T10:00:00.123456789123Z, 2024-02-29T10:00:00.123456Z"
  })
  void readsOtherSpellings(String text, String time) {
    assertThat(TimeText.parse(text)).hasToString(time);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2023-02-29",
        "0000-01-01",
        "2024-02-2x",
        "2024-02-29-1",
        "2024-02-29T",
        "2024-02-29T10",
        "2024-02-29T10:",
        "2024-02-29T24:00:00",
        "2024-02-29T10:00:0",
        "2024-02-29T10:00:00.",
        "2024-02-29T10:00:00 UTC",
        "2024-02-29T10:00:00Zulu",
        "2024-02-29T10:00:00+25:00",
        "2024-02-29 10:00-11:00",
        "9999-12-31T23:59:59-01:00"
      })
  void anythingElseIsText(String text) {
    assertThat(TimeText.parse(text)).isNull();
  }
}
