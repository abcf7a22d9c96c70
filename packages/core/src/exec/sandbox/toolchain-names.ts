// Tools keep their settings and downloads in a few usual places, under their own name. So a name is all that one needs.

const words = (list: string) => list.trim().split(/\s+/);

const NAMES = new Set(
  words(`
  node node-gyp npm npm-global npm-packages pnpm pnpm-store yarn bun bunfig deno corepack nvm fnm volta nodenv n
  typescript prisma electron ms-playwright puppeteer cypress selenium
  pip pipx pipenv uv pyenv pypoetry poetry pdm hatch rye pixi conda mamba micromamba virtualenv virtualenvs venv venvs
  pre-commit prek ruff black huggingface torch tiktoken nltk_data
  cargo rustup sccache go go-build goenv gvm gopls golangci-lint staticcheck
  m2 maven gradle ivy2 sbt coursier sdkman jenv jdks lein clojure gitlibs konan
  gem bundle rbenv rvm rubies composer cpan cpanm perlbrew plenv luarocks
  dotnet nuget mix hex rebar3 opam ghcup cabal stack julia juliaup r nimble choosenim zig pub-cache swiftpm swiftly
  ccache conan conan2 vcpkg cmake bazel bazelisk platformio espressif elan
  asdf mise proto tool-versions linuxbrew nix-profile sdk
  gitconfig gitignore gitignore_global gitattributes editorconfig husky`),
);

/** In the home folder, where the usual places do not lead to them. */
export const OTHER_PLACES = words(`
  .config/git .local/bin .local/lib .local/include go/bin go/pkg sdk miniconda3 anaconda3 miniforge3 mambaforge
  micromamba flutter perl5 R Android/Sdk Library/Android/sdk Library/Python Library/Java`);

/** `.npm`, `.npmrc`, `.yarnrc.yml` and `Cypress` all count. */
export function isToolchainName(entry: string): boolean {
  const name = entry.toLowerCase().replace(/^\.|\.(ya?ml|toml|json)$/g, '');
  return NAMES.has(name) || NAMES.has(name.replace(/rc$/, ''));
}
