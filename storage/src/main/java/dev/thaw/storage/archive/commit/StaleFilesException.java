package dev.thaw.storage.archive.commit;

/** A commit was refused because a clean-up may have removed its files. Redo the work. */
public final class StaleFilesException extends RuntimeException {
  StaleFilesException(String table) {
    super(
        "the archiver stalled, so a clean-up of table %s may have removed its new files. They are not committed"
            .formatted(table));
  }
}
