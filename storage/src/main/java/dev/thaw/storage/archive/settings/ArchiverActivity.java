package dev.thaw.storage.archive.settings;

import java.util.Locale;

/** The parts of the archiver's work, each of which can be paused. */
public enum ArchiverActivity {
  ARCHIVING,
  TRIMMING,
  MAINTENANCE,
  /** Keeping the table of latest rows. */
  UPSERTING;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
