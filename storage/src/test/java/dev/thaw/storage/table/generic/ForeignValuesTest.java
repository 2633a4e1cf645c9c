package dev.thaw.storage.table.generic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.thaw.storage.Lake;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the generic reader makes of each type and shape that Parquet allows. */
class ForeignValuesTest {
  private final InMemoryCatalog catalog = new InMemoryCatalog();

  @BeforeEach
  void open() {
    catalog.initialize("lake", Map.of());
    catalog.createNamespace(Namespace.of("lake"));
  }

  @ParameterizedTest(name = "{0} {1} as {2}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          int32 v (INTEGER(32,false))       | 3000000000           | long          | 3000000000
          int32 v (UINT_32)                 | 2147483647           | int           | 2147483647
          int32 v (UINT_8)                  | -1                   | int           | 255
          int32 v (UINT_16)                 | 65535                | long          | 65535
          int32 v (INT_8)                   | -128                 | long          | -128
          int64 v (UINT_64)                 | 9223372036854775807  | long          | 9223372036854775807
          int64 v (UINT_64)                 | 18446744073709551615 | decimal(20,0) | 18446744073709551615
          int64 v                           | -7                   | int           | -7
          int64 v                           | 9007199254740992     | double        | 9.007199254740992E15
          int32 v (DECIMAL(4,1))            | -15                  | decimal(9,2)  | -1.50
          binary v (DECIMAL(4,2))           | '0xff38'             | decimal(4,2)  | -2.00
          fixed_len_byte_array(2) v (FLOAT16) | '0x00c1'           | float         | -2.5
          fixed_len_byte_array(2) v (FLOAT16) | '0x0100'           | double        | 5.9604644775390625E-8
          fixed_len_byte_array(2) v (FLOAT16) | '0x007c'           | float         | Infinity
          float v                           | 0.5                  | double        | 0.5
          int96 v  | '0x0100000000000000ad8a2500' | timestamp    | 2024-01-23T00:00:00.000000001
          int96 v  | '0x00ca9a3b0000000052441a00' | timestamptz  | 0001-01-01T00:00:01Z
          int64 v (TIMESTAMP(MILLIS,true))  | -1                   | timestamp     | 1969-12-31T23:59:59.999
          int64 v (TIMESTAMP(NANOS,false))  | 1                    | timestamptz   | 1970-01-01T00:00:00.000000001Z
          int32 v (DATE)                    | 19782                | timestamp     | 2024-02-29T00:00
          int32 v (TIME(MILLIS,true))       | 1500                 | time          | 00:00:01.500
          int64 v (TIME(NANOS,false))       | 1500000000           | time          | 00:00:01.500
          binary v (ENUM)                   | 'RED'                | string        | RED
          binary v (STRING)                 | '0xefbfbd'           | string        | \uFFFD
          binary v (STRING)                 | 'ab'                 | binary        | 0x6162
          fixed_len_byte_array(2) v         | '0x0102'             | binary        | 0x0102
          fixed_len_byte_array(16) v | '0x000102030405060708090a0b0c0d0e0f' | uuid | 00010203-0405-0607-0809-0a0b0c0d0e0f
          """)
  void aValueIsWhatTheFileSays(String field, String stored, String type, String expected) {
    Table table = table(new Schema(column(type)));
    DataFile file =
        PlainParquet.write(table, "optional " + field + ";", "{'v':" + stored + "}", "{}")
            .mapped()
            .described();

    assertThat(rows(table, file)).containsExactly(expected, "null");
  }

  @ParameterizedTest(name = "{0} {1} as {2}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          int32 v (UINT_32)      | 3000000000          | int     | a value of the file's UINT32 does not fit the table's int
          int64 v (UINT_64)      | 9223372036854775808 | long    | a value of the file's UINT64 does not fit the table's long
          int64 v                | 2147483648          | int     | a value of the file's INT64 does not fit the table's int
          int64 v                | 9007199254740993    | double  | a value of the file's INT64 does not fit the table's double
          double v               | 0.1                 | float   | a value of the file's DOUBLE does not fit the table's float
          int32 v (DECIMAL(4,3)) | 1001          | decimal(9,2)  | a value of the file's DECIMAL(4,3) does not fit the table's decimal(9, 2)
          int32 v (DECIMAL(4,2)) | 1001          | decimal(3,2)  | a value of the file's DECIMAL(4,2) does not fit the table's decimal(3, 2)
          int64 v (TIMESTAMP(MILLIS,true)) | 9223372036854775807 | timestamptz | does not fit the table's timestamptz
          int96 v    | '0x0000000000000000ffffff7f'    | timestamp | a value of the file's INT96 does not fit the table's timestamp
          int32 v (TIME(MILLIS,true)) | 86400000       | time    | does not fit the table's time
          int64 v                | 1                   | timestamp | the file has INT64, which is not the table's timestamp
          int32 v (DATE)         | 1                   | int     | the file has DATE, which is not the table's int
          binary v (STRING)      | '0xff'              | string  | a string is not UTF-8
          int32 v                | 1                   | list<int> | the file has INT32, which is not the table's list<int>
          """)
  void aValueThatDoesNotFitNamesTheFileTheColumnAndTheReason(
      String field, String stored, String type, String reason) {
    Table table =
        table(new Schema(Types.NestedField.optional(100, "s", Types.StructType.of(column(type)))));
    DataFile file =
        PlainParquet.write(
                table, "optional group s { optional " + field + "; }", "{'s':{'v':" + stored + "}}")
            .mapped()
            .described();

    assertThat(failure(table, file)).startsWith("column s.v: ").endsWith(reason);
  }

  /** Each file has the value twice with a row between, so that a slip of levels shows. */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          optional group v (LIST) { repeated int32 element; } \
          | {'element':[1,2]} | list<int> | [1, 2] | null
          optional group v (LIST) { repeated group element { required int32 a; optional int32 b; } } \
          | {'element':[{'a':1,'b':2},{'a':3}]} | list<struct<a int, b int>> | [(1, 2), (3, null)] | null
          optional group v (LIST) { repeated group array (LIST) { repeated int32 array; } } \
          | {'array':[{'array':[1,2]},{},{'array':[3,4]}]} | list<list<int>> | [[1, 2], [], [3, 4]] | null
          optional group v (LIST) { repeated group list { repeated int32 a; } } \
          | {'list':[{'a':[1,2]},{}]} | list<struct<a list<int>>> | [([1, 2]), ([])] | null
          optional group v (LIST) { repeated group array { required int32 a; } } \
          | {'array':[{'a':1},{'a':2}]} | list<struct<a int>> | [(1), (2)] | null
          optional group v (LIST) { repeated group v_tuple { required int32 a; } } \
          | {'v_tuple':[{'a':1}]} | list<struct<a int>> | [(1)] | null
          optional group v (LIST) { repeated group bag { optional int32 array; } } \
          | {'bag':[{'array':1},{}]} | list<int> | [1, null] | null
          repeated int32 v; \
          | [1,2] | list<int> | [1, 2] | []
          optional group v { repeated group phone { required int32 a; repeated int32 b; } } \
          | {'phone':[{'a':1,'b':[2,3]},{'a':4}]} | struct<phone list<struct<a int, b list<int>>>> | ([(1, [2, 3]), (4, [])]) | null
          repeated group v { repeated int32 unread; } \
          | [{'unread':[1,2,3]},{}] | list<struct<added int>> | [(null), (null)] | []
          optional group v (MAP) { repeated group map { required int32 k; optional int32 n; } } \
          | {'map':[{'k':1,'n':2},{'k':3}]} | map<int, int> | {1=2, 3=null} | null
          optional group v (MAP_KEY_VALUE) { repeated group map { required int32 key; optional int32 value; } } \
          | {'map':[{'key':1,'value':2},{'key':1,'value':3}]} | map<int, int> | {1=3} | null
          optional group v (MAP) { repeated group map (MAP_KEY_VALUE) { optional int32 key; repeated int32 value; } } \
          | {'map':[{'key':1,'value':[2,3]}]} | map<int, list<int>> | {1=[2, 3]} | null
          optional group v (MAP) { repeated group key_value { required int32 key; } } \
          | {'key_value':[{'key':1},{'key':2}]} | map<int, int> | {1=null, 2=null} | null
          optional group v (MAP) { repeated group key_value { required int32 key; } } \
          | {'key_value':[{'key':1},{'key':2}]} | list<int> | [1, 2] | null
          """)
  void listsAndMapsOfEveryAge(
      String field, String stored, String type, String expected, String absent) {
    Table table = table("v " + type);
    String row = "{'v':" + stored + "}";
    DataFile file = PlainParquet.write(table, field, row, "{}", row).mapped().described();

    assertThat(rows(table, file)).containsExactly(expected, absent, expected);
  }

  @ParameterizedTest(name = "{3}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          optional group v (MAP) { repeated group map { optional int32 key; optional int32 value; } } \
          | {'map':[{'value':1}]} | map<int, int> | a map has a null key
          repeated int32 v; | [1,2] | int | the file has a list, which is not the table's int
          optional group v { optional int32 a; } | {} | int | the file has a struct, which is not the table's int
          optional group v (LIST) { optional int32 a; } | {} | list<int> | the file's schema for it is not a valid list
          """)
  void aShapeThatDoesNotFitIsNamedToo(String field, String stored, String type, String reason) {
    Table table = table("v " + type);
    DataFile file = PlainParquet.write(table, field, "{'v':" + stored + "}").mapped().described();

    assertThat(failure(table, file)).isEqualTo("column v: " + reason);
  }

  @Test
  void aFileWithoutIdsOrMappingIsReadByNameAndNeverByPosition() {
    Table table = table("a int, b int, c int");
    DataFile swapped =
        PlainParquet.write(
                table,
                "required int32 c; required int32 b; required int32 a;",
                "{'a':1,'b':2,'c':3}")
            .described();
    DataFile strange =
        PlainParquet.write(table, "required int32 _col0;", "{'_col0':1}").described();
    table.updateSchema().renameColumn("a", "renamed").deleteColumn("c").commit();
    table.updateSchema().addColumn("c", Types.IntegerType.get()).commit();

    assertThat(rows(table, swapped)).containsExactly("1, 2, null");
    assertThat(failure(table, strange))
        .startsWith("column _col0: ")
        .endsWith("schema.name-mapping.default");
  }

  @Test
  void theMappingFindsAColumnWhoseIdTheTableNeverGave() {
    Table table = table("v int");
    DataFile file =
        PlainParquet.write(table, "required int32 v = 6;", "{'v':1}").mapped().described();

    assertThat(rows(table, file)).containsExactly("1");
  }

  @Test
  void fieldNumbersOfProtobufAreNotTakenForIds() {
    Table table = table("a int, b int, c int, s struct<x int, y int>");
    PlainParquet gap =
        PlainParquet.write(
            table,
            "required int32 a = 1; required int32 b = 3; required int32 c = 4;",
            "{'a':1,'b':2,'c':3}");
    PlainParquet nested =
        PlainParquet.write(
            table,
            "optional group s = 1 { optional int32 x = 1; optional int32 y = 2; }",
            "{'s':{'x':10,'y':20}}");

    assertThat(rows(table, gap.described())).containsExactly("1, 2, 3, null");
    assertThat(rows(table, gap.mapped().described())).containsExactly("1, 2, 3, null");
    assertThat(rows(table, nested.described())).containsExactly("null, null, null, (10, 20)");
  }

  @Test
  void repeatedIdsOrTheFooterGiveFieldNumbersAwayWhereNamesDoNot() {
    Table table = table("a int, b int");
    PlainParquet repeats =
        PlainParquet.write(
            table,
            "optional group z = 3 { required int32 n = 2; } required int32 y = 2;",
            "{'y':1}");
    PlainParquet marked =
        PlainParquet.write(
            table,
            "required int32 a = 1; required int32 z = 2;",
            List.of("{'a':1,'z':2}"),
            writer -> writer.withExtraMetaData(Map.of("parquet.proto.class", "Order")));

    assertThat(rows(table, repeats.mapped().described())).containsExactly("null, null");
    assertThat(rows(table, marked.described())).containsExactly("1, null");
  }

  @Test
  void theTablesOwnIdsCountAfterNamesAreSwappedAndTheOldSchemasExpire() {
    Table table = table("a int, b int, item list<int>");
    table.updateSchema().addColumn("a-b", Types.IntegerType.get()).commit();
    table.updateSchema().addColumn("a_x2Db", Types.IntegerType.get()).commit();
    // Such a file is PyIceberg's, which leaves no mark in the footer.
    DataFile file =
        PlainParquet.write(
                table,
                """
                required int32 a = 1; required int32 B = 2; required int32 a_x2Db = 5;
                required group item (LIST) = 3 { repeated group list { required int32 item = 4; } }
                """,
                "{'a':1,'B':2,'a_x2Db':3,'item':{}}")
            .mapped()
            .described();
    table.updateSchema().renameColumn("a", "b").renameColumn("b", "a").commit();
    assertThat(rows(table, file)).containsExactly("1, 2, [], 3, null");

    table.expireSnapshots().cleanExpiredMetadata(true).commit();
    assertThat(table.schemas()).hasSize(1);
    assertThat(rows(table, file)).containsExactly("1, 2, [], 3, null");
  }

  @Test
  void aFileOfIcebergsWriterIsReadByIdEvenIfNoSchemaIsLeftOfItsNames() {
    Table table = table("a int, b int");
    table.updateSchema().renameColumn("a", "b").renameColumn("b", "a").commit();
    DataFile file = new LakeTable(table).write(List.of(Map.of("b", 1, "a", 2))).get(0);
    table.updateSchema().renameColumn("a", "b").renameColumn("b", "a").commit();
    table.expireSnapshots().cleanExpiredMetadata(true).commit();

    assertThat(table.schemas()).containsOnlyKeys(0);
    assertThat(rows(table, file)).containsExactly("1, 2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"X", "id"})
  void withoutIdsOrMappingAStrangeNameInsideAStructIsAnError(String name) {
    Table table = table("id int, s struct<x int>");
    DataFile file =
        PlainParquet.write(table, "optional group s { optional int32 " + name + "; }", "{}")
            .described();

    assertThat(failure(table, file))
        .startsWith("column s." + name + ": ")
        .endsWith("schema.name-mapping.default");
  }

  @Test
  void aLogicalTypeOfTheFutureIsReadAsItIsStored() throws IOException {
    Table table = table("v binary");
    DataFile file =
        PlainParquet.write(table, "required binary v (BSON);", "{'v':'a'}").mapped().described();
    // The annotation is a Thrift union, in which BSON is field 13 and no type has field 9.
    byte[] bytes = table.io().newInputFile(file).newStream().readAllBytes();
    String known = HexFormat.of().formatHex(bytes);
    String future = known.replace("25284cdc00", "25284c9c00");
    assertThat(future).isNotEqualTo(known);
    ((InMemoryFileIO) table.io()).addFile(file.location(), HexFormat.of().parseHex(future));

    assertThat(rows(table, file)).containsExactly("0x61");
  }

  private static Types.NestedField column(String type) {
    return type.startsWith("decimal")
        ? Types.NestedField.optional(1, "v", Types.fromPrimitiveString(type))
        : TestSchemas.of("v " + type).findField("v");
  }

  private Table table(String columns) {
    return table(TestSchemas.of(columns));
  }

  private Table table(Schema schema) {
    return catalog.createTable(Lake.ID, schema);
  }

  private static String failure(Table table, DataFile file) {
    String prefix = "cannot read " + file.location() + ": ";
    String line = ErrorCauses.describe(requireNonNull(catchThrowable(() -> rows(table, file))));
    assertThat(line).startsWith(prefix);
    return line.substring(prefix.length());
  }

  private static List<String> rows(Table table, DataFile file) {
    List<String> rows = new ArrayList<>();
    new GenericReader(table)
        .read(IndexedFile.of(file), table.schema(), row -> rows.add(fields(row)));
    return rows;
  }

  private static String fields(Record struct) {
    return IntStream.range(0, struct.size())
        .mapToObj(i -> show(struct.get(i)))
        .collect(joining(", "));
  }

  private static String show(Object value) {
    if (value instanceof Record struct) {
      return "(" + fields(struct) + ")";
    }
    if (value instanceof List<?> list) {
      return list.stream().map(ForeignValuesTest::show).toList().toString();
    }
    return value instanceof ByteBuffer bytes
        ? "0x" + HexFormat.of().formatHex(Utils.toArray(bytes))
        : String.valueOf(value);
  }
}
