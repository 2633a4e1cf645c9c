package dev.thaw.storage.archive.maintain;

/** A data file that cannot be read, or whose checksums are wrong. */
final class DamagedFileException extends RuntimeException {
  private final String location;

  DamagedFileException(String location, RuntimeException cause) {
    super("cannot read " + location, cause);
    this.location = location;
  }

  String location() {
    return location;
  }
}
