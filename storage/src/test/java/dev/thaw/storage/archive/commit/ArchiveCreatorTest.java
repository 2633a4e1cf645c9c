package dev.thaw.storage.archive.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.StandInCatalog;
import dev.thaw.storage.table.catalog.CatalogFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tables in REST catalogs that refuse staged creation. */
class ArchiveCreatorTest extends ArchiveFixture {
  private static final String LOST = "has an archive of this very topic";

  private StandInCatalog server;
  private Catalog rest;

  @BeforeEach
  void startLikeGlue() throws IOException {
    topic.append(3);
    ((SupportsNamespaces) real)
        .createNamespace(
            ID.namespace(), Map.of("location", "file://" + folder.resolve("warehouse/db")));
    server = new StandInCatalog(real);
    server.beforeCreate = StandInCatalog::asGlue;
    rest = CatalogFactory.open(server.settings());
  }

  @AfterEach
  void stop() {
    CatalogFactory.close(rest);
    server.close();
  }

  @Test
  void glueIsToldALocationInTheNamespace() {
    assertThat(archiveWith(rest, TRIM).faults()).isEmpty();

    assertThat(table().location()).endsWith("/warehouse/db/" + ID.name());
    assertThat(offsets()).isEqualTo(range(0, 3));
    assertThat(topic.starts()).containsExactly(3L);
  }

  @Test
  void s3TablesChoosesTheLocationAndCannotListIt() {
    List<?> sent = topic.read();
    server.beforeCreate = this::asS3Tables;
    assertThat(archiveWith(rest, KEEP.withoutMaintenance()).faults()).isEmpty();

    assertThat(table().location()).endsWith("--table-s3");
    assertThat(replay()).isEqualTo(sent);
  }

  @Test
  void aLostTableIsRefusedEachTimeAndItsFilesStayAsTheyAre() {
    List<Path> files = archiveAndLose();

    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> archiveWith(rest, TRIM)).hasMessageContaining(LOST);
      assertThat(real.tableExists(ID)).isFalse();
      assertThat(storedFiles()).containsExactlyInAnyOrderElementsOf(files);
    }
    assertThat(server.requests).noneMatch(request -> request.contains("purgeRequested=true"));
  }

  @Test
  void aRefusedTableThatCouldNotBeDroppedIsNeitherReadNorWritten() {
    List<Path> files = archiveAndLose();
    server.beforeRequest = request -> failIf(request.startsWith("DELETE"));

    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> archiveWith(rest, TRIM)).hasMessageContaining(LOST);
    }
    assertThatThrownBy(this::replay).rootCause().hasMessageContaining("is still being created");
    assertThatThrownBy(() -> open(real).refresh()).hasMessageContaining("is still being created");
    assertThat(storedFiles()).containsAll(files);
  }

  @Test
  void aCreationThatWasCutShortIsFinishedByTheNextArchiver() {
    server.beforeRequest = request -> failIf(request.matches("POST .*/tables/.+"));
    assertThatThrownBy(() -> archiveWith(rest, KEEP)).hasMessageContaining("cut short");
    assertThat(real.tableExists(ID)).isTrue();

    server.beforeRequest = request -> {};
    assertThat(archiveWith(rest, KEEP).faults()).isEmpty();
    assertThat(replay()).isEqualTo(topic.read());
  }

  @Test
  void aTableThatAnotherArchiverFilledMeanwhileIsNotTakenForALostOne() {
    List<?> sent = topic.read();
    AtomicBoolean overtaken = new AtomicBoolean();
    // The answer to the first load is ready by now, and shows a table that nobody has checked.
    server.tableConfig =
        () -> {
          if (server.requests.get(server.requests.size() - 1).startsWith("GET")
              && !overtaken.getAndSet(true)) {
            archive(TRIM);
          }
          return Map.of();
        };

    assertThat(archiveWith(rest, TRIM).faults()).isEmpty();
    assertThat(overtaken).isTrue();
    assertThat(replay()).isEqualTo(sent);
  }

  @Test
  void anArchiveThatCannotBeReadJustNowIsNotTakenForNone() {
    archive(TRIM);
    real.dropTable(ID, false);
    faults.fail(".metadata.json");

    assertThatThrownBy(() -> archive(TRIM)).isInstanceOf(RuntimeException.class);
    faults.heal();
    assertThat(real.tableExists(ID)).isFalse();
  }

  private List<Path> archiveAndLose() {
    archiveWith(rest, KEEP);
    real.dropTable(ID, false);
    topic.append(1);
    return storedFiles();
  }

  private static void failIf(boolean fails) {
    if (fails) {
      throw new ForbiddenException("cut short");
    }
  }

  private CreateTableRequest asS3Tables(CreateTableRequest request) {
    if (request.stageCreate()) {
      throw new BadRequestException("Stage-create is currently not supported.");
    }
    assertThat(request.location()).isNull();
    return CreateTableRequest.builder()
        .withName(request.name())
        .withSchema(request.schema())
        .withPartitionSpec(request.spec())
        .withWriteOrder(request.writeOrder())
        .setProperties(request.properties())
        .withLocation("file://" + folder.resolve(UUID.randomUUID() + "--table-s3"))
        .build();
  }
}
