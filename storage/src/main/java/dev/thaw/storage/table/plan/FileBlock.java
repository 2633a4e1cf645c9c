package dev.thaw.storage.table.plan;

import org.apache.iceberg.ManifestFile;

/**
 * A few thousand consecutive files of a manifest: the unit that is summarised, loaded and cached.
 */
record FileBlock(ManifestFile manifest, BlockSummary summary) {
  /** A manifest never changes under its name. The length guards against a writer that disagrees. */
  static String nameOf(ManifestFile manifest) {
    return manifest.path() + " " + manifest.length();
  }

  String name() {
    return name(nameOf(manifest), summary);
  }

  static String name(String manifest, BlockSummary summary) {
    return manifest + " " + summary.from() + " " + summary.to();
  }
}
