package dev.thaw.storage.table.catalog;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A cloud whose jars have a folder of their own in the release, which an operator may remove. */
enum CloudProvider {
  AWS("aws", "s3.S3FileIO", "s3", "s3a", "s3n"),
  GCP("gcp", "gcs.GCSFileIO", "gs"),
  AZURE("azure", "adlsv2.ADLSFileIO", "abfs", "abfss", "wasb", "wasbs");

  private final String folder;
  private final String icebergPackage;
  private final boolean present;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> schemes;

  CloudProvider(String name, String fileIo, String... schemes) {
    this.folder = "lib/" + name;
    this.icebergPackage = "org.apache.iceberg." + name + ".";
    this.present = isOnClassPath(icebergPackage + fileIo);
    this.schemes = List.of(schemes);
  }

  static Optional<CloudProvider> ofLocation(String location) {
    return Stream.of(values())
        .filter(cloud -> cloud.schemes.contains(scheme(location)))
        .findFirst();
  }

  static Optional<CloudProvider> ofClass(String name) {
    return Stream.of(values()).filter(cloud -> name.startsWith(cloud.icebergPackage)).findFirst();
  }

  static void requireJarsFor(String location) {
    ofLocation(location).ifPresent(cloud -> cloud.requireJars(scheme(location) + "://"));
  }

  static boolean isOnClassPath(String className) {
    return CloudProvider.class.getResource("/" + className.replace('.', '/') + ".class") != null;
  }

  void requireJars(String user) {
    if (!present) {
      throw new IllegalStateException(
          "%s needs the jars in %s, which are missing. Restore that folder from Thaw's release"
              .formatted(user, folder));
    }
  }

  private static String scheme(String location) {
    return location.substring(0, Math.max(0, location.indexOf(':')));
  }
}
