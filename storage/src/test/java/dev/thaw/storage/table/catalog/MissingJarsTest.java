package dev.thaw.storage.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.thaw.storage.failure.ErrorCauses;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** This module has no cloud's jars, like a release whose folders were removed. */
class MissingJarsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          warehouse | s3://lake/w | s3:// needs the jars in lib/aws
          warehouse | gs://lake/w | gs:// needs the jars in lib/gcp
          warehouse | abfss://lake@host.test/w | abfss:// needs the jars in lib/azure
          type | glue | `type: glue` needs the jars in lib/aws
          io-impl | org.apache.iceberg.gcp.gcs.GCSFileIO | GCSFileIO` needs the jars in lib/gcp
          type | nessie | `type: nessie` needs jars that Thaw does not include. Name them in THAW_CLASSPATH
          uri | jdbc:mysql://host.test/db?password=hunter2 | Name another's jar in THAW_CLASSPATH
          """)
  void aCatalogSaysWhichJarsItLacks(String key, String value, String message, @TempDir Path data) {
    Map<String, String> properties = new HashMap<>(CatalogSettings.embedded(data).properties());
    properties.put(key, value);

    Throwable failure =
        catchThrowable(() -> CatalogFactory.openOrCreate(new CatalogSettings("thaw", properties)));

    assertThat(ErrorCauses.describe(failure)).contains(message).doesNotContain("hunter2");
  }

  /** A REST catalog names the storage only when a table is loaded. */
  @ParameterizedTest
  @CsvSource({"s3a://lake/f, lib/aws", "gs://lake/f, lib/gcp", "wasbs://lake@h.test/f, lib/azure"})
  void soDoesAFile(String location, String folder) {
    try (SyncingFileIO io = new SyncingFileIO()) {
      io.initialize(Map.of());
      List<ThrowingCallable> calls =
          List.of(
              () -> io.newInputFile(location),
              () -> io.newInputFile(location, 1),
              () -> io.newOutputFile(location),
              () -> io.deleteFile(location),
              () -> io.deleteFiles(List.of(location)),
              () -> io.listPrefix(location));
      calls.forEach(call -> assertThatThrownBy(call).hasMessageContaining("the jars in " + folder));
    }
  }
}
