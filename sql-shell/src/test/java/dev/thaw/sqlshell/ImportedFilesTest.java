package dev.thaw.sqlshell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queries on a file that no Iceberg writer made. */
class ImportedFilesTest {
  @TempDir Path folder;

  @Test
  void givesTheFilesValuesOrNamesTheFileTheColumnAndTheReason() throws Exception {
    MessageType type =
        MessageTypeParser.parseMessageType(
            """
            message m {
              required int32 fits (UINT_32) = 1;
              required int64 huge (UINT_64) = 2;
              required int64 seen (TIMESTAMP(NANOS,true)) = 3;
            }
            """);
    Path plain = folder.resolve("plain.parquet");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(plain)).withType(type).build()) {
      writer.write(
          new SimpleGroup(type)
              .append("fits", (int) 3_000_000_000L)
              .append("huge", -1L)
              .append("seen", -1L));
    }
    Lake lake = new Lake(folder);
    Table table =
        LakeTable.create(
                lake, "coldset.t", TestSchemas.of("fits long, huge long, seen timestamptz"))
            .table();
    ((InMemoryFileIO) table.io()).addFile(plain.toString(), Files.readAllBytes(plain));
    InputFile stored = table.io().newInputFile(plain.toString());
    table
        .newAppend()
        .appendFile(
            DataFiles.builder(table.spec()).withInputFile(stored).withRecordCount(1).build())
        .commit();

    assertThat(lake.rows("SELECT fits FROM coldset.t WHERE fits > 10"))
        .containsExactly("[3000000000]");
    assertThat(lake.rows("SELECT seen FROM coldset.t WHERE seen < '1970-01-01'"))
        .containsExactly("['1969-12-31T23:59:59.999999Z']");
    assertThatThrownBy(() -> lake.rows("SELECT sum(huge) FROM coldset.t"))
        .hasMessageEndingWith(
            plain + ": column huge: a value of the file's UINT64 does not fit the table's long");
  }
}
