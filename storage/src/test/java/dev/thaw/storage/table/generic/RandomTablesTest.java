package dev.thaw.storage.table.generic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.testkit.LakeTable;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Maintenance rewrites users' rows through the generic reader, so on files that Iceberg wrote it
 * must give what Iceberg's own reader gives, whatever the types, the encodings and the schema's
 * past.
 */
class RandomTablesTest {
  private static final String[] PRIMITIVES =
      ("boolean int long float double date time timestamp timestamptz timestamp_ns timestamptz_ns"
              + " string uuid fixed[3] binary decimal(5,2) decimal(15,0) decimal(38,18)")
          .split(" ", -1);

  private final Random random = new Random();
  private int lastId = 1;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 8));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void rowsAreThoseOfIcebergsReader(int seed) throws IOException {
    random.setSeed(seed * 7919L);
    LakeTable lake = create();
    Table table = lake.table();
    for (int round = 0; round < 2; round++) {
      DataFile file = lake.append(Stream.generate(() -> row(table)).limit(12).toList()).get(0);
      if (random.nextBoolean()) {
        lake.deletePosition(file, random.nextInt(12));
      } else {
        lake.deleteEqual("id", random.nextInt(4));
      }
      for (int change = 0; change < 3; change++) {
        evolve(table);
      }
    }

    Type row = table.schema().asStruct();
    List<String> expected = new ArrayList<>();
    List<String> read = new ArrayList<>();
    try (CloseableIterable<Record> rows = IcebergGenerics.read(table).build();
        CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      rows.forEach(each -> expected.add(show(row, each)));
      for (FileScanTask task : tasks) {
        IndexedFile file = IndexedFile.of(task.file()).withDeletes(task.deletes());
        new GenericReader(table).read(file, table.schema(), each -> read.add(show(row, each)));
      }
    }
    assertThat(read).isNotEmpty().containsExactlyInAnyOrderElementsOf(expected);
  }

  private LakeTable create() {
    InMemoryCatalog catalog = new InMemoryCatalog();
    catalog.initialize("lake", Map.of());
    catalog.createNamespace(Namespace.of("lake"));
    List<NestedField> columns = new ArrayList<>();
    columns.add(NestedField.required(1, "id", Types.IntegerType.get()));
    IntStream.range(0, 10).forEach(i -> columns.add(field(3)));
    Map<String, String> properties =
        Map.of(
            TableProperties.FORMAT_VERSION, "3",
            TableProperties.PARQUET_COMPRESSION, any("zstd", "snappy", "gzip", "uncompressed"),
            TableProperties.PARQUET_PAGE_VERSION, any("v1", "v2"),
            TableProperties.PARQUET_PAGE_ROW_LIMIT, any("3", "1000"),
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, any("1", "100000"),
            TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT, "5",
            TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT, "5");
    return LakeTable.create(
        catalog, "lake.events", new Schema(columns), UnaryOperator.identity(), properties);
  }

  private void evolve(Table table) {
    List<Integer> ids = List.copyOf(new TreeSet<>(table.schema().idToName().keySet()));
    NestedField field = table.schema().findField(ids.get(random.nextInt(ids.size())));
    String path = table.schema().findColumnName(field.fieldId());
    if (!field.name().startsWith("f")) {
      return;
    }
    UpdateSchema update = table.updateSchema();
    if (field.type().isStructType()) {
      String added = "f" + nextId();
      update.addColumn(path, added, type(1)).moveFirst(path + "." + added);
    } else if (field.type().equals(Types.IntegerType.get())) {
      update.updateColumn(path, Types.LongType.get());
    } else if (field.type().equals(Types.FloatType.get())) {
      update.updateColumn(path, Types.DoubleType.get());
    } else if (field.type() instanceof Types.DecimalType decimal) {
      update.updateColumn(path, Types.DecimalType.of(38, decimal.scale()));
    } else if (path.contains(".") || random.nextBoolean()) {
      update.renameColumn(path, "f" + nextId());
    } else {
      update.deleteColumn(path).addColumn(path, type(1));
    }
    update.commit();
  }

  private NestedField field(int depth) {
    int id = nextId();
    return random.nextInt(4) == 0
        ? NestedField.required(id, "f" + id, type(depth))
        : NestedField.optional(id, "f" + id, type(depth));
  }

  private Type type(int depth) {
    return switch (depth == 0 ? -1 : random.nextInt(8)) {
      case 0, 1 -> Types.StructType.of(field(depth - 1), field(depth - 1));
      case 2 -> Types.ListType.ofOptional(nextId(), type(depth - 1));
      case 3 -> Types.ListType.ofRequired(nextId(), type(depth - 1));
      case 4 ->
          Types.MapType.ofOptional(nextId(), nextId(), Types.StringType.get(), type(depth - 1));
      default -> Types.fromPrimitiveString(any(PRIMITIVES));
    };
  }

  private Map<String, @Nullable Object> row(Table table) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    table.schema().columns().forEach(column -> row.put(column.name(), value(column)));
    row.put("id", random.nextInt(8));
    return row;
  }

  private @Nullable Object value(NestedField field) {
    if (field.isOptional() && random.nextInt(4) == 0) {
      return null;
    }
    Type type = field.type();
    long number = any(0L, -1L, Long.MAX_VALUE, random.nextLong());
    byte[] bytes = new byte[3];
    random.nextBytes(bytes);
    boolean zoned = type.toString().contains("tz");
    return switch (type.typeId()) {
      case BOOLEAN -> random.nextBoolean();
      case INTEGER -> (int) number;
      case LONG -> number;
      case FLOAT -> any(-0f, Float.NaN, Float.MIN_VALUE, Float.NEGATIVE_INFINITY, 0.1f);
      case DOUBLE -> any(-0d, Double.NaN, Double.MIN_VALUE, Double.MAX_VALUE, 0.1);
      case DATE -> LocalDate.ofEpochDay(number % Integer.MAX_VALUE);
      case TIME -> LocalTime.ofNanoOfDay(Math.floorMod(number, 86_400_000_000L) * 1000);
      case TIMESTAMP ->
          zoned
              ? DateTimeUtil.timestamptzFromMicros(number)
              : DateTimeUtil.timestampFromMicros(number);
      case TIMESTAMP_NANO ->
          zoned
              ? DateTimeUtil.timestamptzFromNanos(number)
              : DateTimeUtil.timestampFromNanos(number);
      case STRING -> any("", "\0", "\uFFFD", "😀", "é".repeat(40), "s" + number);
      case UUID -> new UUID(number, random.nextLong());
      case FIXED -> bytes;
      case BINARY -> ByteBuffer.wrap(bytes, 0, random.nextInt(4));
      case DECIMAL -> {
        Types.DecimalType decimal = (Types.DecimalType) type;
        BigInteger most = BigInteger.TEN.pow(decimal.precision()).subtract(BigInteger.ONE);
        yield new BigDecimal(any(most, most.negate(), BigInteger.ONE.negate()), decimal.scale());
      }
      default -> nested(type.asNestedType());
    };
  }

  private Object nested(Type.NestedType type) {
    List<NestedField> fields = type.fields();
    if (type.isStructType()) {
      Record struct = GenericRecord.create(type.asStructType());
      fields.forEach(field -> struct.setField(field.name(), value(field)));
      return struct;
    }
    Map<String, @Nullable Object> entries = new LinkedHashMap<>();
    for (int i = random.nextInt(4); i > 0; i--) {
      entries.put("k" + i, value(fields.get(fields.size() - 1)));
    }
    return type.isMapType() ? entries : new ArrayList<>(entries.values());
  }

  /** With each value's class, and without the fields that a reader adds for deletes. */
  private static String show(Type type, @Nullable Object value) {
    if (value instanceof Record struct) {
      List<NestedField> fields = type.asStructType().fields();
      return IntStream.range(0, fields.size())
          .mapToObj(i -> show(fields.get(i).type(), struct.get(i)))
          .toList()
          .toString();
    }
    if (value instanceof List<?> list) {
      return list.stream()
          .map(each -> show(type.asListType().elementType(), each))
          .toList()
          .toString();
    }
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(each -> each.getKey() + "=" + show(type.asMapType().valueType(), each.getValue()))
          .toList()
          .toString();
    }
    if (value instanceof ByteBuffer bytes) {
      return "buffer " + show(type, ByteBuffers.toByteArray(bytes));
    }
    if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    }
    return value == null ? "null" : value.getClass().getSimpleName() + " " + value;
  }

  private int nextId() {
    return ++lastId;
  }

  @SafeVarargs
  private <T> T any(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
