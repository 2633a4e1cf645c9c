package dev.thaw.storage.table.plan;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.OffsetSlice;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.offsets.FileSurveys;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A range of one partition's offsets, with the blocks that may hold some of them. A partition's
 * windows do not overlap. A wide one opens into narrow ones, and a narrow one into a few files, so
 * a reader holds little more than the files at its position. It is thread-safe.
 */
public final class OffsetWindow {
  /** About how many files begin in a narrow window, and are surveyed together. */
  private static final int FILES = 16;

  /** Is equal for windows with the same contents, whichever snapshot they were found in. */
  public record Name(
      String table,
      int partition,
      ColumnBounds offsets,
      boolean isNarrow,
      List<String> blocks,
      List<String> deletes) {}

  /**
   * A file that may hold these offsets, and could not be surveyed. {@code retry} blocks, and throws
   * if it still cannot.
   */
  public record Unreadable(ColumnBounds offsets, long maxTimestamp, Runnable retry) {}

  /** Either narrower windows, or files. The files may reach beyond the window. */
  public record Contents(
      List<OffsetWindow> windows, List<PartitionFile> files, List<Unreadable> unreadable) {}

  private record Candidate(
      FileBlock block, IndexedFile file, ColumnBounds offsets, long maxTimestamp) {}

  private final BlockReader reader;
  private final List<FileBlock> blocks;
  private final Name name;
  private final long maxTimestamp;

  OffsetWindow(
      BlockReader reader,
      int partition,
      ColumnBounds offsets,
      long maxTimestamp,
      List<FileBlock> blocks,
      boolean isNarrow) {
    this.reader = reader;
    this.blocks = blocks;
    this.maxTimestamp = maxTimestamp;
    this.name =
        new Name(
            reader.prefix,
            partition,
            offsets,
            isNarrow,
            blocks.stream().map(FileBlock::name).toList(),
            reader.deleteNames);
  }

  public Name name() {
    return name;
  }

  public long maxTimestamp() {
    return maxTimestamp;
  }

  /** Blocks for manifests, and for the surveys of a narrow window's files. */
  public Contents open() {
    if (!name.isNarrow) {
      List<Candidate> candidates = new ArrayList<>();
      blocks.forEach(block -> candidates.addAll(candidates(block, reader.surveys(block))));
      candidates.sort(Comparator.comparingLong(one -> one.offsets.min()));
      List<OffsetSlice<Candidate>> slices = OffsetSlice.cut(candidates, Candidate::offsets, FILES);
      if (slices.size() > 1) {
        return new Contents(slices.stream().map(this::narrow).toList(), List.of(), List.of());
      }
    }
    List<PartitionFile> files = new ArrayList<>();
    List<Unreadable> unreadable = new ArrayList<>();
    blocks.forEach(block -> addFiles(block, files, unreadable));
    return new Contents(List.of(), files, unreadable);
  }

  private OffsetWindow narrow(OffsetSlice<Candidate> slice) {
    return new OffsetWindow(
        reader,
        name.partition,
        slice.offsets(),
        slice.members().stream().mapToLong(Candidate::maxTimestamp).max().orElseThrow(),
        blocks.stream()
            .filter(
                block ->
                    slice.members().stream()
                        .anyMatch(one -> one.block.summary().equals(block.summary())))
            .toList(),
        true);
  }

  private void addFiles(FileBlock block, List<PartitionFile> files, List<Unreadable> unreadable) {
    FileSurveys surveys = reader.surveys(block);
    List<Candidate> candidates = candidates(block, surveys);
    reader.survey(
        block,
        surveys,
        candidates.stream()
            .map(Candidate::file)
            .filter(file -> surveys.of(file).isEmpty())
            .toList());
    UnaryOperator<IndexedFile> deletes =
        reader.deletesFor(block, candidates.stream().map(Candidate::file).toList());
    for (Candidate candidate : candidates) {
      IndexedFile file = candidate.file;
      surveys
          .of(file)
          .ifPresentOrElse(
              known ->
                  known.forEach(
                      deletes.apply(file),
                      this::isOwn,
                      (partition, rows) -> {
                        if (rows.offsets().overlaps(name.offsets)) {
                          files.add(rows);
                        }
                      }),
              () ->
                  unreadable.add(
                      new Unreadable(
                          candidate.offsets,
                          candidate.maxTimestamp,
                          () -> reader.require(block, List.of(file)))));
    }
  }

  /** Returns the files that may reach into this window, by a survey or else by their statistics. */
  private List<Candidate> candidates(FileBlock block, FileSurveys surveys) {
    List<Candidate> found = new ArrayList<>();
    for (IndexedFile file : reader.files(block)) {
      if (file.partitions().contains(name.partition) && file.offsets().overlaps(name.offsets)) {
        surveys
            .of(file)
            .ifPresentOrElse(
                known ->
                    known.forEach(
                        file,
                        this::isOwn,
                        (partition, rows) ->
                            found.add(
                                new Candidate(
                                    block,
                                    file,
                                    rows.offsets().within(name.offsets),
                                    rows.maxTimestamp()))),
                () ->
                    found.add(
                        new Candidate(
                            block,
                            file,
                            file.offsets().within(name.offsets),
                            file.timestamps().max())));
      }
    }
    found.removeIf(candidate -> candidate.offsets.isEmpty());
    return found;
  }

  private boolean isOwn(int partition) {
    return partition == name.partition;
  }
}
