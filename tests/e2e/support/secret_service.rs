//! GNOME Keyring on a session bus of its own.

use harness::{Output, Process, Sandbox, time};

const COLLECTION: &str = "/org/freedesktop/secrets/collection/login";

/// It names no service folders, so the bus starts nothing by itself: no dialog, no second keyring.
const BUS_CONFIG: &str = r#"<busconfig>
  <type>session</type>
  <listen>ADDRESS</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow own="*"/>
    <allow send_destination="*"/>
    <allow receive_sender="*"/>
  </policy>
</busconfig>"#;

/// Stops when it is dropped.
pub struct SecretService {
    daemon: Process,
    _bus: Process,
    host: Sandbox,
}

impl SecretService {
    /// Starts an empty, unlocked keyring, and makes it the sandbox's.
    pub fn start(sandbox: &Sandbox) -> Self {
        let host = Sandbox::with_aws(sandbox.binary(), sandbox.aws.clone());
        let socket = host.path("bus");
        let address = format!("unix:path={}", socket.display());
        for user in [&host, sandbox] {
            user.set_env("DBUS_SESSION_BUS_ADDRESS", &address);
        }
        host.write("bus.conf", BUS_CONFIG.replace("ADDRESS", &address));
        let bus = host.command("dbus-daemon");
        let bus = bus.args(["--nofork", "--config-file=bus.conf"]).spawn();
        let get_id = ["/", "org.freedesktop.DBus.GetId"];
        time::wait_for("the session bus", || {
            (call(&host, "org.freedesktop.DBus", &get_id).code == Some(0)).then_some(())
        });

        let daemon = host
            .command("gnome-keyring-daemon")
            .args(["--foreground", "--unlock", "--components=secrets"])
            .input("a made-up password")
            .spawn();
        let service = Self { daemon, _bus: bus, host };
        time::wait_for("an unlocked keyring", || {
            let locked = service.property("Locked");
            locked.stdout.contains("boolean false").then_some(())
        });
        service
    }

    pub fn item_count(&self) -> usize {
        let items = self.property("Items");
        items.succeeds().stdout.matches("object path").count()
    }

    pub fn lock(&self) {
        let lock = [
            "/org/freedesktop/secrets",
            "org.freedesktop.Secret.Service.Lock",
            &format!("array:objpath:{COLLECTION}"),
        ];
        call(&self.host, "org.freedesktop.secrets", &lock).succeeds();
        self.property("Locked").prints(&["boolean true"]);
    }

    /// Leaves it on the bus, answering nothing.
    pub fn freeze(&self) {
        self.daemon.stop();
    }

    fn property(&self, name: &str) -> Output {
        let get = [
            COLLECTION,
            "org.freedesktop.DBus.Properties.Get",
            "string:org.freedesktop.Secret.Collection",
            &format!("string:{name}"),
        ];
        call(&self.host, "org.freedesktop.secrets", &get)
    }
}

fn call(host: &Sandbox, destination: &str, message: &[&str]) -> Output {
    let send = host.command("dbus-send").arg("--print-reply");
    send.arg(format!("--dest={destination}")).args(message).run()
}
