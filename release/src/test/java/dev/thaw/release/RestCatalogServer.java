package dev.thaw.release;

import dev.thaw.testkit.Minio;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;

/** Iceberg's own REST catalog on loopback, with its warehouse in MinIO. */
final class RestCatalogServer implements AutoCloseable {
  private final JdbcCatalog backend = new JdbcCatalog();
  private final Server server =
      new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));

  RestCatalogServer(Path folder, Minio minio) throws Exception {
    Map<String, String> properties = new HashMap<>(minio.properties());
    properties.put("uri", "jdbc:sqlite:" + folder.resolve("rest.db"));
    properties.put("clients", "1");
    properties.put("warehouse", "s3://warehouse");
    properties.put("io-impl", S3FileIO.class.getName());
    backend.initialize("rest", properties);
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(
        new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(backend))), "/*");
    server.setHandler(context);
    server.start();
  }

  String address() {
    return "127.0.0.1:" + server.getURI().getPort();
  }

  /** Iceberg's properties for it. */
  Map<String, String> properties() {
    return Map.of("type", "rest", "uri", "http://" + address());
  }

  @Override
  public void close() throws Exception {
    server.stop();
    backend.close();
  }
}
