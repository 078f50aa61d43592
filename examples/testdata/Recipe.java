import java.sql.DriverManager;
import java.sql.SQLException;

class Recipe {
    public static void main(String[] args) throws SQLException {
        var env = System.getenv();
        var url = "jdbc:postgresql://" + env.get("PGHOST") + ":" + env.get("PGPORT") + "/" + env.get("PGDATABASE");
        try (var connection = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            // RECIPE
        }
    }
}
