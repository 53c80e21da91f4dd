import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.AbstractHandler;

/** A service on Jetty that keeps so many bytes a second. Usage: java JettyService BYTES PORT */
public final class JettyService extends AbstractHandler {
  static final List<byte[]> audit = new ArrayList<>();
  static final long START = System.nanoTime();
  static double rate;

  static synchronized void remember() {
    while (200.0 * audit.size() < rate * (System.nanoTime() - START) / 1e9) audit.add(new byte[180]);
  }

  @Override
  public void handle(String path, Request base, HttpServletRequest request, HttpServletResponse response) throws IOException {
    remember();
    response.getWriter().print((path + "\n").repeat(200));
    base.setHandled(true);
  }

  public static void main(String[] words) throws Exception {
    rate = Double.parseDouble(words[0]);
    final Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(words[1])));
    server.setHandler(new JettyService());
    server.start();
  }
}
