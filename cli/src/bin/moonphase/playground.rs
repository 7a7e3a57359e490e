//! `moonphase playground`.

use std::convert::Infallible;
use std::env;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tower_http::services::ServeDir;

/// Serves the playground to this machine: a page that runs a program on all five versions side by side.
///
/// The page is static, and programs run in the browser. Any web server can serve its folder.
#[derive(Args)]
pub struct Options {
    /// The port on 127.0.0.1. With 0 the system picks one.
    #[arg(long, default_value_t = crate::PLAYGROUND_PORT)]
    port: u16,
    /// The page's folder, if it is not the folder `playground` beside this command or in the folder above.
    folder: Option<PathBuf>,
}

impl Options {
    /// It may be installed beside the commands, and a checkout has one for all of cargo's profiles.
    fn folder(&self) -> Result<PathBuf> {
        let has_page = |folder: &PathBuf| folder.join("lua.wasm").is_file();
        if let Some(folder) = &self.folder {
            ensure!(has_page(folder), "{} does not hold the playground", folder.display());
            return Ok(folder.clone());
        }
        let command = env::current_exe()?;
        let mut places = command.ancestors().skip(1).take(2).map(|folder| folder.join("playground"));
        places.find(has_page).context("the playground is not built: run web/build in Moonphase's source, and name the folder target/playground")
    }
}

pub fn run(options: &Options) -> Result<Infallible> {
    let files = ServeDir::new(options.folder()?).precompressed_gzip();
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port))
            .await
            .with_context(|| format!("cannot listen on port {} (--port chooses another)", options.port))?;
        crate::print(&format!("The playground is at http://{}/\n", listener.local_addr()?))?;
        loop {
            // A lack of descriptors passes as other connections end.
            let Ok((stream, _)) = listener.accept().await else {
                tokio::task::yield_now().await;
                continue;
            };
            let service = TowerToHyperService::new(files.clone());
            // A connection that fails is its browser's concern.
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    })
}
