package dev.thaw.storage.table.plan;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.DeleteManifest;
import dev.thaw.storage.table.index.FileStatistics;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.ManifestScanner;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.FileSurveys;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Table;

/** Loads what is in one snapshot's blocks, through the shared caches. It blocks, on any thread. */
final class BlockReader {
  final String prefix;
  final ManifestScanner manifests;
  private final PlanResources resources;
  private final FileSurveys.Reader positions;
  private final List<ManifestFile> deleteManifests;
  final List<String> deleteNames;

  BlockReader(
      PlanResources resources,
      Table table,
      TableLayout layout,
      List<ManifestFile> deleteManifests) {
    this.prefix = PlanStore.prefix(table, layout);
    this.manifests = new ManifestScanner(table, layout);
    this.resources = resources;
    this.positions =
        new FileSurveys.Reader(new GenericReader(table), table.schema(), layout, resources.readers);
    this.deleteManifests = deleteManifests;
    this.deleteNames = deleteManifests.stream().map(ManifestFile::path).toList();
  }

  /** The files come without their deletes. */
  List<IndexedFile> files(FileBlock block) {
    return resources.files.get(key(block), () -> read(block));
  }

  void keep(FileBlock block, List<IndexedFile> files) {
    resources.files.put(key(block), files);
  }

  FileSurveys surveys(FileBlock block) {
    return block.summary().totals().toSurvey() == 0
        ? new FileSurveys(PlanStore.NONE, "")
        : surveys(block.name());
  }

  FileSurveys surveys(String block) {
    String name = surveysName(block);
    return resources.surveys.get(name, () -> new FileSurveys(resources.store, name));
  }

  String surveysName(String block) {
    return prefix + PlanStore.digest(block);
  }

  /** Adds these files to the block's surveys, and returns why any could not be read. */
  Map<IndexedFile, RuntimeException> survey(
      FileBlock block, FileSurveys surveys, List<IndexedFile> files) {
    if (files.isEmpty()) {
      return Map.of();
    }
    Map<IndexedFile, RuntimeException> failures =
        surveys.survey(files, positions, Integer.MAX_VALUE);
    weighAgain(block, surveys);
    return failures;
  }

  /** Returns the block's surveys with all of these files, or throws. */
  FileSurveys require(FileBlock block, List<IndexedFile> files) {
    FileSurveys surveys = surveys(block);
    if (block.summary().totals().toSurvey() > 0) {
      surveys.require(files, positions);
      weighAgain(block, surveys);
    }
    return surveys;
  }

  void weighAgain(FileBlock block, FileSurveys grown) {
    resources.surveys.put(surveysName(block.name()), grown);
  }

  /**
   * Returns what gives any of these files its deletes. It reads no manifest that is older than all.
   */
  UnaryOperator<IndexedFile> deletesFor(FileBlock block, List<IndexedFile> files) {
    long oldest =
        files.stream()
            .mapToLong(file -> requireNonNullElse(file.file().dataSequenceNumber(), 0L))
            .min()
            .orElse(Long.MAX_VALUE);
    List<DeleteManifest> deletes =
        deleteManifests.stream()
            .filter(manifest -> manifest.sequenceNumber() >= oldest)
            .map(
                manifest ->
                    resources.deletes.get(
                        List.of(prefix, FileBlock.nameOf(manifest)),
                        () -> manifests.deletes(manifest)))
            .toList();
    // Statistics rule out most equality deletes. They are large, so they are read only for that.
    Map<String, FileStatistics> statistics =
        files.isEmpty() || deletes.stream().noneMatch(DeleteManifest::hasEqualityDeletes)
            ? Map.of()
            : manifests.statistics(
                block.manifest(), files.stream().map(IndexedFile::location).collect(toSet()));
    return file ->
        file.withDeletes(
            DeleteManifest.applyingTo(
                file, deletes, Optional.ofNullable(statistics.get(file.location()))));
  }

  private List<IndexedFile> read(FileBlock block) {
    BlockSummary summary = block.summary();
    List<IndexedFile> files = new ArrayList<>();
    AtomicInteger next = new AtomicInteger();
    manifests.dataFiles(
        block.manifest(),
        file -> {
          if (next.getAndIncrement() >= summary.from()) {
            files.add(file);
          }
          return next.get() < summary.to();
        });
    // A stored plan is not believed over the manifest.
    if (next.get() < summary.to()) {
      throw new IllegalStateException(
          "manifest %s has fewer files than it had".formatted(block.manifest().path()));
    }
    return files;
  }

  private List<Object> key(FileBlock block) {
    return List.of(prefix, block.name());
  }
}
