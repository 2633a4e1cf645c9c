package dev.thaw.storage.table.catalog;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.ResolvingFileIO;

/**
 * The default FileIO. A local file and its folder are on disk once the file is closed, because a
 * trim follows the commit. Other schemes go to Iceberg's own FileIO for them.
 */
public class SyncingFileIO extends ResolvingFileIO {
  @Override
  public InputFile newInputFile(String location) {
    return isLocal(location)
        ? new LocalFile(location, LocalFile.UNKNOWN_LENGTH)
        : super.newInputFile(reachable(location));
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return isLocal(location)
        ? new LocalFile(location, length)
        : super.newInputFile(reachable(location), length);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return isLocal(location)
        ? new LocalFile(location, LocalFile.UNKNOWN_LENGTH)
        : super.newOutputFile(reachable(location));
  }

  @Override
  public void deleteFile(String location) {
    if (!isLocal(location)) {
      super.deleteFile(reachable(location));
      return;
    }
    try {
      Files.deleteIfExists(localPath(location));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot delete " + location, e);
    }
  }

  /** Tries to delete every file before it throws. */
  @Override
  public void deleteFiles(Iterable<String> locations) {
    List<String> remote = new ArrayList<>();
    List<UncheckedIOException> failures = new ArrayList<>();
    for (String location : locations) {
      try {
        if (isLocal(location)) {
          deleteFile(location);
        } else {
          remote.add(reachable(location));
        }
      } catch (UncheckedIOException e) {
        failures.add(e);
      }
    }
    super.deleteFiles(remote);
    if (!failures.isEmpty()) {
      throw failures.get(0);
    }
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    if (!isLocal(prefix)) {
      return listRemote(reachable(prefix));
    }
    Path folder = localPath(prefix);
    List<FileInfo> files = new ArrayList<>();
    try {
      Files.walkFileTree(
          folder,
          EnumSet.of(FileVisitOption.FOLLOW_LINKS),
          Integer.MAX_VALUE,
          new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
              long modified = attributes.lastModifiedTime().toMillis();
              files.add(new FileInfo("file://" + file, attributes.size(), modified));
              return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
              // Others delete files meanwhile, and a new table has no data folder.
              return e instanceof NoSuchFileException
                  ? FileVisitResult.CONTINUE
                  : super.visitFileFailed(file, e);
            }
          });
    } catch (IOException e) {
      throw new UncheckedIOException("cannot list " + prefix, e);
    }
    return files;
  }

  /** Whether this is a local folder in which a file would seem missing even if it were there. */
  public static boolean isLocalAndOutOfReach(String folder) {
    return isLocal(folder)
        && !(Files.isDirectory(localPath(folder)) && Files.isExecutable(localPath(folder)));
  }

  /** Iceberg's FileIO for Azure lists paths without their container, and cannot open those. */
  private Iterable<FileInfo> listRemote(String prefix) {
    String container = prefix.replaceFirst("(://[^/]*).*", "$1/");
    Iterable<FileInfo> files = super.listPrefix(prefix);
    if (!CloudProvider.ofLocation(prefix).equals(Optional.of(CloudProvider.AZURE))) {
      return files;
    }
    return CloseableIterable.transform(
        CloseableIterable.withNoopClose(files),
        file ->
            file.location().startsWith(container)
                ? file
                : new FileInfo(container + file.location(), file.size(), file.createdAtMillis()));
  }

  /** Without a cloud's jars, Iceberg would fall back to Hadoop and fail without naming them. */
  private static String reachable(String location) {
    CloudProvider.requireJarsFor(location);
    return location;
  }

  /** Iceberg locations are not URL-encoded, so the text after the scheme is the path. */
  static Path localPath(String location) {
    return Path.of(location.replaceFirst("^file:(//(localhost)?(?=/))?", "")).toAbsolutePath();
  }

  static void createFolder(Path folder) {
    Path parent = folder.getParent();
    if (parent == null || Files.isDirectory(folder)) {
      return;
    }
    createFolder(parent);
    try {
      Files.createDirectories(folder);
      syncFolder(parent);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot create the folder " + folder, e);
    }
  }

  static void syncFolder(Path folder) throws IOException {
    try (FileChannel channel = FileChannel.open(folder, StandardOpenOption.READ)) {
      channel.force(true);
    }
  }

  static boolean isLocal(String location) {
    return location.startsWith("file:") || location.startsWith("/");
  }
}
