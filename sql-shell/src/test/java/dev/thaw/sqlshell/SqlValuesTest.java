package dev.thaw.sqlshell;

import static dev.thaw.testkit.LakeTable.row;
import static java.util.Collections.singletonMap;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.Variants;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** From a Parquet file, through DuckDB, to both formats. */
class SqlValuesTest {
  private Lake lake;

  @BeforeEach
  void createLake(@TempDir Path dir) {
    lake = new Lake(dir);
  }

  static Stream<Arguments> values() {
    String uuid = "f81d4fae-7dec-11d0-a765-00a0c91e6bf6";
    String decimal = "-1234567890123456789012345678.0123456780";
    VariantMetadata names = Variants.metadata("a", "b");
    ShreddedObject object = Variants.object(names);
    object.put("a", Variants.of(7));
    object.put("b", Variants.ofIsoDate("2024-02-29"));
    return Stream.of(
        arguments("boolean", true, "BOOLEAN", "true"),
        arguments("int", Integer.MIN_VALUE, "INTEGER", "-2147483648"),
        arguments("long", Long.MAX_VALUE, "BIGINT", "9223372036854775807"),
        arguments("float", 0.1f, "FLOAT", "0.1"),
        arguments("double", Double.NEGATIVE_INFINITY, "DOUBLE", "'-Infinity'"),
        arguments("decimal(38,10)", new BigDecimal(decimal), "DECIMAL(38,10)", decimal),
        arguments("string", "é\0, \\[NULL]", "VARCHAR", "'\\u00E9\\u0000, \\\\[NULL]'"),
        arguments("uuid", UUID.fromString(uuid), "UUID", "'" + uuid + "'"),
        arguments("date", LocalDate.of(1, 1, 1), "DATE", "'0001-01-01'"),
        arguments("time", LocalTime.of(23, 0, 0, 1000), "TIME", "'23:00:00.000001'"),
        arguments(
            "timestamp",
            LocalDateTime.parse("1969-12-31T23:59:59.999999"),
            "TIMESTAMP",
            "'1969-12-31T23:59:59.999999'"),
        arguments(
            "timestamptz",
            OffsetDateTime.parse("1582-10-10T01:00:00.000001+01:00"),
            "TIMESTAMP WITH TIME ZONE",
            "'1582-10-10T00:00:00.000001Z'"),
        arguments(
            "timestamp_ns",
            LocalDateTime.parse("2024-01-01T00:00:00.123456789"),
            "TIMESTAMP_NS",
            "'2024-01-01T00:00:00.123456789'"),
        arguments("binary", ByteBuffer.wrap(new byte[] {0, -1, '\\', '"'}), "BLOB", "'AP9cIg=='"),
        arguments("binary", ByteBuffer.allocate(0), "BLOB", "''"),
        arguments("fixed[2]", new byte[] {1, 2}, "BLOB", "'AQI='"),
        arguments(
            "variant",
            Variant.of(names, object),
            "JSON",
            "'{\\'a\\':7,\\'b\\':\\'2024-02-29\\'}'"));
  }

  /** Iceberg has no default for a variant, nor an infinite one. */
  static Stream<Arguments> defaults() {
    return Stream.concat(
        values().filter(value -> !List.of("variant", "double").contains(value.get()[0])),
        Stream.of(arguments("double", 0.1, "DOUBLE", "0.1")));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("values")
  void everyTypeArrivesExactlyAloneAndNested(String name, Object value, String sqlType, String json)
      throws Exception {
    Type type = Types.fromTypeName(name);
    Schema schema =
        new Schema(
            optional(1, "plain", type),
            optional(2, "list", Types.ListType.ofOptional(3, type)),
            optional(4, "struct", Types.StructType.of(optional(5, "a \"b", type))),
            optional(6, "map", Types.MapType.ofOptional(7, 8, Types.IntegerType.get(), type)));
    LakeTable.create(
            lake, "merged.t", schema, UnaryOperator.identity(), Map.of("format-version", "3"))
        .append(
            List.of(
                row(
                    "plain", value,
                    "list", Arrays.asList(value, null),
                    "struct", row("a \"b", value),
                    "map", singletonMap(1, value)),
                row()));

    assertThat(lake.rows("SELECT *, typeof(plain) FROM t"))
        .containsExactly(
            "[%1$s,[%1$s,null],{'a \\'b':%1$s},{'1':%1$s},'%2$s']".formatted(json, sqlType),
            "[null,null,null,null,'%s']".formatted(sqlType));
    // Without the map, DuckDB reads the pages itself.
    assertThat(lake.rows("SELECT * EXCLUDE map, typeof(plain) FROM t"))
        .containsExactly(
            "[%1$s,[%1$s,null],{'a \\'b':%1$s},'%2$s']".formatted(json, sqlType),
            "[null,null,null,'%s']".formatted(sqlType));
    assertThat(lake.extracts).isEqualTo(name.matches("time|variant") ? 0 : 1);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("defaults")
  void aDefaultFillsOlderFiles(String name, Object value, String sqlType, String json)
      throws Exception {
    Type type = Types.fromTypeName(name);
    LakeTable table =
        LakeTable.create(
            lake,
            "merged.t",
            TestSchemas.of("id int"),
            UnaryOperator.identity(),
            Map.of("format-version", "3"));
    table.append(List.of(row(), row()));
    Types.StructType holder = Types.StructType.of(optional(1, "v", type));
    Object internal =
        new InternalRecordWrapper(holder)
            .wrap(GenericRecord.create(holder).copy("v", value))
            .get(0, Object.class);
    Literal<?> initial =
        type instanceof Types.TimestampNanoType
            ? Expressions.nanos((Long) internal)
            : Expressions.lit(internal);
    table.table().updateSchema().addColumn("added", type, initial).commit();

    assertThat(lake.rows("SELECT added, typeof(added) FROM t"))
        .hasSize(2)
        .containsOnly("[%s,'%s']".formatted(json, sqlType));
    assertThat(lake.extracts).isEqualTo(name.equals("time") ? 0 : 1);
  }

  @Test
  void aMapsKeysMayBeStructs() throws Exception {
    Types.StructType key = Types.StructType.of(optional(4, "x", Types.StringType.get()));
    lake.table(
            "merged.t", optional(1, "m", Types.MapType.ofOptional(2, 3, key, Types.LongType.get())))
        .append(List.of(row("m", Map.of(GenericRecord.create(key).copy("x", "a\n\"b"), 5L))));

    assertThat(lake.rows("SELECT m[{x: 'a\n\"b'}] FROM t")).containsExactly("[5]");
  }

  @Test
  void keepsApartNamesThatDifferOnlyInCase() throws Exception {
    Type number = Types.IntegerType.get();
    Type both = Types.StructType.of(optional(3, "x", number), optional(4, "X", number));
    lake.table("merged.t", optional(1, "a", both), optional(2, "A", number))
        .append(List.of(row("a", row("x", 1, "X", 2), "A", 3)));

    assertThat(lake.rows("FROM t WHERE A_1 = 3")).containsExactly("[{'x':1,'X_1':2},3]");
  }

  @Test
  void jsonKeepsRepeatedNamesAndTheColumnsOfAnEmptyResult() throws Exception {
    assertThat(lake.print("SELECT 1 AS a, 'x' AS a WHERE false", JsonPrinter::new))
        .isEqualTo(
            """
            {"columns":[{"name":"a","type":"INTEGER"},{"name":"a","type":"VARCHAR"}],"rows":[
            ]}
            """);
  }

  @Test
  void aFormIsShortenedUnlessItIsAllThatWasAskedFor() throws Exception {
    String form = "SELECT repeat('x', 3000) AS kafka_form";

    assertThat(lake.print(form + ", 1 AS id", TextPrinter::new))
        .contains("\nxxxxxxxxxxxx...   1\n");
    assertThat(lake.print(form, TextPrinter::new)).contains("x".repeat(3000));
  }

  @Test
  void textIsAlignedAndCannotSteerTheTerminal() throws Exception {
    assertThat(
            lake.print(
                """
                FROM (VALUES ('東京', 5, 'a\\xFF'::BLOB, [1, NULL]), (chr(27) || '[2J', 1000, NULL, []),
                  ('token=abcd', NULL, '', NULL)) t(city, n, bytes, "li\nst")\
                """,
                TextPrinter::new))
        .isEqualTo(
            """
            city           n  bytes  li\\u000ast
            ----------  ----  -----  ----------
            東京           5  a\\xFF  [1,null]
            \\u001b[2J   1000  NULL   []
            token=abcd  NULL         NULL
            (3 rows)
            """);
  }
}
