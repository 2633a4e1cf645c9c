package dev.thaw.sqlshell;

import static dev.thaw.testkit.LakeTable.row;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.LakeTable;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilterPushdownTest {
  @TempDir static Path dir;
  private static Lake lake;

  /** Three files. File n has a row of nulls, and one for noon on 1 January 2020 + n. */
  @BeforeAll
  static void createTable() {
    lake = new Lake(dir);
    LakeTable table =
        lake.table(
            "merged.t",
            optional(1, "n", Types.IntegerType.get()),
            optional(2, "s", Types.StringType.get()),
            optional(3, "d", Types.DateType.get()),
            optional(4, "ts", Types.TimestampType.withZone()));
    for (int n = 1; n <= 3; n++) {
      LocalDate day = LocalDate.of(2020 + n, 1, 1);
      table.append(
          List.of(
              row(),
              row(
                  "n",
                  n,
                  "s",
                  "0" + n,
                  "d",
                  day,
                  "ts",
                  day.atTime(12, 0).atOffset(ZoneOffset.UTC))));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          t WHERE N = 2                                          | 2   | 1
          t WHERE n < 2 OR n > 2                                 | 1,3 | 2
          t WHERE t.n <= 2 AND n >= 2 AND n % 2 = 0              | 2   | 1
          t WHERE n BETWEEN 2 AND 9999999999                     | 2,3 | 2
          t WHERE s IN ('01', '03')                              | 1,3 | 2
          t WHERE d = DATE '2022-01-01'                          | 2   | 1
          t WHERE ts >= '2023-01-01 12:00:00'                    | 3   | 1
          t WHERE ts < '2022-01-01'                              | 1   | 1
          t x JOIN (SELECT 1 AS one) ON true WHERE x.s = '02'    | 2   | 1
          """)
  void aSimpleConditionSkipsFiles(String from, String found, int files) throws Exception {
    assertThat(numbers(from)).isEqualTo(found);
    assertThat(lake.opened).hasSize(files);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          t WHERE n = 1 OR n % 3 = 0                                      | 1,3
          t WHERE n > 1.5                                                 | 2,3
          t WHERE s = 2                                                   | 2
          t WHERE s IN ('1', 2)                                           | 1,2
          t WHERE ts < '2022-01-01 11:00:00-02:00'                        | 1,2
          t WHERE ts > '2022-01-01 13:00:00'::DATE                        | 2,3
          t WHERE d < TIMESTAMP '2022-01-01 01:00:00'                     | 1,2
          t x(n, s, ts, d) WHERE d > '2022-01-01'                         | 2,3
          t, (SELECT 9 AS n) o(m), (SELECT {n: 9} AS u) WHERE u.n = 9     | 1,2,3
          t WHERE n = 1 AND EXISTS (FROM t WHERE n = 3)                   | 1
          t WHERE n = 1 AND EXISTS (FROM query_table('t') WHERE n = 3)    | 1
          (FROM t ORDER BY n LIMIT 1) t WHERE n = 2                       |
          (SELECT 3 AS k) ASOF JOIN t ON k >= n WHERE n = 2               |
          """)
  void anyOtherLeavesTheResultAsItIs(String from, String found) throws Exception {
    assertThat(numbers(from)).isEqualTo(found == null ? "" : found);
  }

  @Test
  void findsRowsThatWereWrittenBeforeTheirColumnWasWidened() throws Exception {
    LakeTable table = lake.table("merged.widened", optional(1, "n", Types.IntegerType.get()));
    table.append(IntStream.range(0, 100).mapToObj(i -> row("n", i % 2)).toList());
    table.table().updateSchema().updateColumn("n", Types.LongType.get()).commit();

    assertThat(lake.rows("SELECT count(*) FROM widened WHERE n IN (1, 9999999999)"))
        .containsExactly("[50]");
  }

  private static String numbers(String from) throws Exception {
    return lake.rows("SELECT coalesce(string_agg(n, ',' ORDER BY n), '') FROM " + from)
        .get(0)
        .replaceAll("[\\[\\]']", "");
  }
}
