package dev.thaw.storage.table.generic;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.parquet.schema.Type;

/**
 * A file in a table's folder that Parquet's own library wrote, with no Iceberg writer around it.
 */
record PlainParquet(Table table, InputFile file, long rows) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * {@code fields} are in Parquet's own syntax. A row is JSON with single quotes, shaped as the
   * file is: a repeated field is an array, and a string that starts with 0x is bytes.
   */
  static PlainParquet write(
      Table table,
      String fields,
      List<String> rows,
      Consumer<ExampleParquetWriter.Builder> settings) {
    MessageType type = MessageTypeParser.parseMessageType("message m {" + fields + "}");
    String name = "plain-" + UUID.randomUUID() + ".parquet";
    String location = table.location() + "/" + name;
    try {
      Path local = Path.of(System.getProperty("java.io.tmpdir"), name);
      ExampleParquetWriter.Builder builder =
          ExampleParquetWriter.builder(new LocalOutputFile(local))
              .withConf(new PlainParquetConfiguration())
              .withType(type);
      settings.accept(builder);
      try (ParquetWriter<Group> writer = builder.build()) {
        for (String row : rows) {
          writer.write(fill(new SimpleGroup(type), JSON.readTree(row.replace('\'', '"'))));
        }
      }
      try (OutputStream out = table.io().newOutputFile(location).create()) {
        Files.copy(local, out);
      }
      Files.delete(local);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new PlainParquet(table, table.io().newInputFile(location), rows.size());
  }

  static PlainParquet write(Table table, String fields, String... rows) {
    return write(table, fields, List.of(rows), builder -> {});
  }

  /** Gives the table a name mapping, as every import does. */
  PlainParquet mapped() {
    String mapping = NameMappingParser.toJson(MappingUtil.create(table.schema()));
    table.updateProperties().set(TableProperties.DEFAULT_NAME_MAPPING, mapping).commit();
    return this;
  }

  /** As a manifest would list it, without the cost of a commit. */
  DataFile described() {
    return described(new Metrics(rows));
  }

  DataFile add() {
    return add(new Metrics(rows));
  }

  DataFile add(Metrics statistics) {
    DataFile added = described(statistics);
    table.newAppend().appendFile(added).commit();
    return added;
  }

  /** With the statistics that Spark's add_files gets from Iceberg's library. */
  DataFile addWithStatistics() {
    return add(
        ParquetUtil.fileMetrics(
            file, MetricsConfig.getDefault(), MappingUtil.create(table.schema())));
  }

  private DataFile described(Metrics statistics) {
    return DataFiles.builder(table.spec()).withInputFile(file).withMetrics(statistics).build();
  }

  private static Group fill(Group group, JsonNode values) {
    for (Map.Entry<String, JsonNode> field : values.properties()) {
      JsonNode given = field.getValue();
      for (JsonNode value : given.isArray() ? given : List.of(given)) {
        put(group, field.getKey(), value);
      }
    }
    return group;
  }

  private static void put(Group group, String name, JsonNode value) {
    Type type = group.getType().getType(name);
    if (!type.isPrimitive()) {
      fill(group.addGroup(name), value);
      return;
    }
    String text = value.asText();
    switch (type.asPrimitiveType().getPrimitiveTypeName()) {
      case BOOLEAN -> group.add(name, value.asBoolean());
      case INT32 -> group.add(name, value.bigIntegerValue().intValue());
      case INT64 -> group.add(name, value.bigIntegerValue().longValue());
      case FLOAT -> group.add(name, value.floatValue());
      case DOUBLE -> group.add(name, value.doubleValue());
      default ->
          group.add(
              name,
              text.startsWith("0x")
                  ? Binary.fromConstantByteArray(HexFormat.of().parseHex(text.substring(2)))
                  : Binary.fromString(text));
    }
  }
}
