"""The topics of software work, by which a prompt finds a memory that says the same thing in other words.

Each line of the table is a topic: words that people put in place of each other, or a kind of work with its usual
tools. An indented line continues the one above. A word stands for its forms in -s, -ed and -ing, but not for all that
share its stem, since "responsive" is no "response". A name of two words is written as one, as in "pullrequest". A
Chinese or Japanese word must have two characters. Every index is rebuilt when the table changes.
"""

from functools import lru_cache
from itertools import pairwise

from gitmem.stemming import base_form
from gitmem.terms import is_stop_word


def topics_in(tokens: list[str]) -> dict[str, list[str]]:
    """Return the topics of a text, each with the tokens that are on it. Each is named by a term that no text gives."""
    found: dict[str, dict[str, None]] = {}
    of_pair: tuple[str, ...] = ()
    for token, following in pairwise([*tokens, ""]):
        # A pair's topics replace those of its words: "logged in" is not about logs.
        ends_pair, of_pair = bool(of_pair), _topics_of_pair(token, following)
        if not is_stop_word(token):
            for topic in of_pair or (() if ends_pair else topics_of(token)):
                found.setdefault(topic, {})[token] = None
    return {topic: list(on_it) for topic, on_it in found.items()}


@lru_cache(maxsize=8192)
def topics_of(token: str) -> tuple[str, ...]:
    """Return the topics that have a form of this word. A version, as in "vue3", is passed over."""
    base = base_form(token)
    found = [topic for word, topic in _words_beginning(base) if base_form(word) == base]
    name = token.rstrip("0123456789")
    return tuple(dict.fromkeys(found)) or (topics_of(name) if 2 < len(name) < len(token) else ())


def _topics_of_pair(first: str, second: str) -> tuple[str, ...]:
    base = base_form(first)
    if len(second) < 2 or not second.isalpha():
        return ()
    if not any(second[:2] in word[2:] for word, _ in _words_beginning(base)):  # a shortcut for most pairs
        return ()
    return topics_of(first + second) or topics_of(base + second)


@lru_cache(maxsize=8192)
def _words_beginning(base: str) -> list[tuple[str, str]]:
    """Return the words that may begin with a form of this one, with their topics. Reading all would slow the hook."""
    start = " " + (base[:-1] if len(base) > 2 and base[-1] in "ei" else base)
    found = []
    at = _SPACED.find(start) if len(start) > 2 else -1
    while at >= 0:
        found.append((_SPACED[at + 1 : _SPACED.index(" ", at + 1)], f"§{_SPACED.rindex(_LINE_END, 0, at)}"))
        at = _SPACED.find(start, at + 1)
    return found


def characters_of(token: str) -> list[str]:
    """Return the Chinese characters of a token, named as topics are. Words that share one are often related."""
    return [f"§{character}" for character in token if "\u4e00" <= character <= "\u9fff"]


TABLE = """
deploy redeploy deployment ship rollout release publish golive canary bluegreen 部署 上线 发布 上線 發佈
deploy hosting vercel netlify heroku cloudflare railway flyio host digitalocean hetzner githubpages paas dyno
production prod live 生产 线上 本番 線上
environment env staging qa uat sandbox preview prod production 环境 環境
env dotenv envvar environment variable envrc direnv envfile 变量 變量
ci pipeline workflow gha jenkins circleci travis buildkite runner cicd githubaction gitlabci teamcity
docker dockerfile container compose podman devcontainer containerize alpine baseimage dockerhub entrypoint
  容器 镜像 鏡像
kubernetes k8s kubectl helm pod cluster ingress namespace kustomize argocd gitops replica autoscale eks gke
  aks minikube kubelet oomkilled 集群
terraform pulumi cloudformation cdk ansible infra infrastructure provision iac bicep tfstate opentofu
  terragrunt puppet
aws amazon s3 ec2 lambda iam cloudfront rds ecs dynamodb fargate sqs sns cloudwatch boto
gcp gcloud firebase firestore bigquery cloudrun gcs
bucket s3 blob storage minio r2 存储 存儲
serverless lambda coldstart cloudfunction
nginx apache caddy traefik proxy gateway loadbalancer haproxy envoy upstream 代理 网关 網關
dns domain subdomain hostname cname nameserver registrar apex route53 域名
ssl tls https certificate cert letsencrypt certbot pem selfsigned mkcert 证书 證書
port localhost listen eaddrinuse 端口
ssh remote vps vm droplet bastion scp rsync tailscale vpn wireguard tunnel 远程 遠程
server backend api 后端 服务 後端 服務
frontend client ui webapp 前端
daemon systemd systemctl launchd pm2 supervisor launchctl journalctl
start launch boot startup spinup 启动 起動 啟動
restart reboot relaunch reload 重启 重啟
stop kill shutdown terminate quit exit 停止
cron crontab schedule scheduler nightly periodic daily hourly weekly monthly timer recurring overnight
  midnight cronjob 定时 定時
queue worker job celery sidekiq bullmq rabbitmq kafka sqs broker consumer background pubsub nats producer
  enqueue dequeue resque deadletter 队列 隊列
backup snapshot dump restore recover recovery restic borg archive retention 备份 備份
rollback revert undo downgrade 回滚 回滾
monitor metric alert grafana prometheus datadog sentry telemetry observability tracing monitoring pagerduty
  oncall uptime newrelic opentelemetry trace span healthcheck alarm 监控 監控
log logger logging println stdout stderr verbose print syslog winston pino logrus slog loguru log4j serilog
  loki splunk 日志
debug debugger breakpoint troubleshoot diagnose gdb lldb pdb devtools 调试 調試
git commit push branch rebase merge stash squash cherrypick checkin worktree submodule lfs 提交 分支
pr github gh gitlab mr reviewer pullrequest mergerequest review codeowners approve bitbucket
issue ticket jira backlog story epic sprint kanban trello asana
hook precommit husky lefthook
gitignore ignored untracked tracked
version semver bump changelog release tag releasenote changeset versioning 版本
upgrade bump outdated latest newer pin downgrade update renovate dependabot lts 升级 升級
dependency dep package library lib install requirements lockfile deps vendor thirdparty uninstall reinstall
  installation 依赖 安装 依賴 安裝
npm pnpm yarn bun npx package node nodemodules packagejson corepack
pip uv poetry conda pipenv venv virtualenv pyproject pypi wheel setuptools pipx pyenv
python py python3 pip pytest venv cpython ipynb pep
node nodejs nvm javascript js deno esm commonjs cjs mjs
typescript ts tsc tsx tsconfig
type typing typecheck mypy pyright tsc annotation typehint typed generic 类型 類型
rust cargo crate clippy rustc rs tokio serde borrow trait unwrap rustup
golang goroutine gomod gofmt gopls
java jvm jdk maven gradle kotlin spring springboot lombok jar jpa scala
dotnet csharp nuget csproj msbuild blazor aspnet iis linq xunit wpf
cplusplus cpp cmake gcc clang makefile linker vcpkg conan meson ninja msvc
ruby rails gem bundler rspec activerecord rake erb gemfile rubocop
php laravel composer symfony artisan wordpress drupal phpunit wp
swift swiftui xcode ios iphone ipad cocoapods testflight uikit appstore pod podfile simulator
android apk gradle kotlin adb emulator playstore jetpack aab proguard
flutter dart expo capacitor reactnative riverpod pubspec
mobile phone iphone android ios tablet responsive 手机 移动 手機 移動
desktop electron tauri installer dmg msi appimage
windows powershell wsl win32 exe cmd msvc crlf
mac macos osx macbook homebrew brew darwin
linux ubuntu debian apt fedora arch nixos nix centos distro
shell bash zsh sh powershell terminal script 脚本 终端 腳本 終端
cli command flag argument arg subcommand option commandline stdin stdout argparse typer clap cobra 命令
build compile compiler bundle rebuild transpile compilation toolchain bazel 构建 编译 打包 構建 編譯
webpack vite rollup esbuild bundler turbopack babel
monorepo workspace turborepo nx lerna
lint linter eslint ruff flake8 pylint clippy biome rubocop linting stylelint shellcheck golangci
formatter prettier indent whitespace formatting gofmt format reformat black isort ruff rustfmt biome
  editorconfig linelength
test spec pytest jest vitest mocha junit unittest rspec coverage tdd testing testcase testsuite minitest
  phpunit xunit gtest 测试 測試
e2e playwright cypress selenium puppeteer headless endtoend webdriver detox appium
mock stub fake fixture dummy hardcode factory spy monkeypatch msw hardcoded 模拟
flaky intermittent random sporadic occasionally race flake nondeterministic randomly intermittently
  racecondition
assert assertion expect
benchmark profile profiler perf performance 性能
slow sluggish lag laggy latency speed faster performance optimize bottleneck fast speedup slowly slower
  optimization perf throughput quicker 优化 卡顿 優化
hang freeze stick stall unresponsive deadlock spinner forever stuck frozen 卡住 卡死
timeout deadline expire ttl expiry expiration idle keepalive 超时 超時
crash die panic segfault abort fatal sigsegv coredump reboot watchdog 崩溃 闪退 閃退
error exception throw traceback stacktrace catch raise errorhandling failure 报错 异常 報錯 異常
retry backoff reconnect resend 重试 重試
fallback degrade swallow silently
memory ram oom leak heap outofmemory oomkilled malloc allocate allocation garbage gc 内存 內存
disk storage space quota 磁盘 磁盤
gpu cuda vram nvidia mps a100 h100 rtx tpu rocm 显存 顯存
thread concurrent parallel async await mutex lock race concurrently concurrency asyncio goroutine
  multiprocessing semaphore asynchronous 并发 线程 异步 並發 線程 異步
cache stale invalidate memoize redis cached invalidation memcached cdn ttl etag 缓存 緩存
refresh reload hmr hotreload 刷新
duplicate twice dupe dedupe idempotent double repeated duplication deduplicate idempotency redeliver unique
  重复 重複
missing disappear vanish lose absent lost 丢失 消失 丟失
blank empty null undefined nil 空白
delete remove drop purge wipe erase prune cleanup deletion removal softdelete destroy trash 删除 削除 刪除
reset wipe clear reinitialize 重置 清空
rename naming name prefix suffix camelcase kebab 命名
refactor restructure reorganize extract split modularize 重构 重構
legacy deprecated obsolete old compatibility backward compat 兼容
database db sql postgres postgresql psql mysql sqlite mariadb supabase mongodb mongo oracle mssql sqlserver
  dynamodb cassandra rds 数据 數據
table column schema row field 字段
migration migrate schema alembic flyway prisma drizzle column liquibase knex ddl enum 迁移 遷移
orm prisma drizzle sqlalchemy sequelize typeorm hibernate entity activerecord gorm diesel efcore
query sql select join index subquery dataloader 查询 查詢
seed fixture sample demo populate
transaction atomic rollback transactional deadlock isolation 事务 事務
id uuid identifier guid slug 编号 編号
save persist store localstorage indexeddb 保存
sync synchronize replicate offline conflict synchronization replication overwrite crdt 同步
api endpoint route handler controller rest restful 接口
request http fetch axios curl response 請求
graphql apollo resolver mutation dataloader relay gql
grpc protobuf proto rpc thrift
openapi swagger codegen generated regenerate
websocket socket ws realtime sse streaming liveupdate socketio polling push
network tcp udp packet connection connect disconnect firewall vpn proxy ip nat 网络 连接 網络 連接
webhook callback 回调 回調
cors origin preflight csp crossorigin
url link href path slug 链接 鏈接
route router routing navigate navigation redirect 路由 跳转 跳轉
404 notfound missing
401 403 unauthorized forbidden denied permission
429 throttle ratelimit quota limit toomany rps 限流
500 502 503 504 outage gateway downtime
pagination paginate paging cursor offset pagenumber pagesize infinitescroll 分页 分頁
json yaml yml toml xml serialize deserialize parse serialization serializer parser 解析
validate validation validator zod pydantic sanitize invalid yup joi 校验 验证 校驗 驗證
auth authentication authenticate login signin logout signup oauth sso session signout signon saml oidc ldap
  okta workos entra 登录 认证 登錄 認證
token jwt bearer cookie session refreshtoken login logout 令牌
auth clerk auth0 cognito keycloak nextauth okta
signup register registration onboarding invite onboard 注册 注冊
permission role admin rbac rls authorization privilege policy authorize acl access superuser 权限 權限
secret credential password apikey key token vault doppler keychain env dotenv passphrase 密码 密钥 密碼 密鑰
security vulnerability xss csrf injection cve audit secure pentest exploit attack sanitize csp 安全
encrypt decrypt hash crypto cipher signature encryption bcrypt argon2 aes rsa hmac gpg 加密
privacy pii gdpr anonymize redact consent hipaa ccpa personal sensitive confidential compliance 隐私 隱私
user account profile member customer 用户 用戶
tenant organization org multitenant workspace multitenancy 租户 租戶
payment pay stripe paypal checkout billing charge subscription invoice refund paid payout adyen braintree
  paddle chargeback receipt bill 支付 請求
price pricing cost fee amount money currency cent dollar discount coupon tax vat euro usd eur 价格 金额 價格
  金額
cart order checkout product shop inventory sku shopify woocommerce stock catalog basket ecommerce shipping
  订单 商品 訂單
email mail smtp inbox sendgrid resend mailgun newsletter postmark ses mailer spam dkim spf gmail unsubscribe
  mailchimp 邮件 郵件
notification notify alert toast push reminder fcm apns 通知
slack discord telegram whatsapp bot chatbot slashcommand
sms twilio phone textmessage otp
analytics tracking posthog mixpanel pageview amplitude plausible gtag funnel track 统计 統計
seo sitemap meta crawler robots canonical opengraph
scrape scraper crawl crawler spider scrapy beautifulsoup 爬虫
date time timestamp timezone utc datetime dst clock daylight iso8601 dayjs 时间 日期 时区 時間 時區
calendar event appointment booking schedule ical meeting slot reminder 日历 日曆
translate translation i18n locale localization language multilingual localize l10n crowdin gettext i18next
  rtl french german spanish 翻译 语言 翻訳 翻譯 語言
english chinese japanese korean spanish french german russian portuguese language italian dutch arabic hebrew
  中文 英文
encoding utf8 unicode ascii garbled mojibake charset utf latin1 latin umlaut accent bom 乱码 编码 亂碼 編碼
regex regexp pattern wildcard glob 正则 正則
round rounding decimal precision float fraction 精度
sort order ordering rank 排序
search filter lookup fuzzy elasticsearch opensearch meilisearch algolia solr typesense fulltext lucene 搜索
  筛选 検索 篩選
upload attachment multipart attach presigned dropzone 上传 上傳
download export 下载 导出 下載 導出
import ingest etl loader 导入 導入
csv excel xlsx spreadsheet sheet tsv xls openpyxl delimiter 表格
pdf docx print document weasyprint wkhtmltopdf reportlab pandoc
folder directory dir path subfolder 目录 路径 目錄 路徑
config configuration setting preference option configure ini 配置 设置 設定 設置
toggle flag switch enable disable featureflag launchdarkly rollout 开关 開關
doc documentation readme markdown guide wiki manual docs docusaurus mkdocs sphinx tutorial handbook document
  文档 文檔
comment docstring jsdoc javadoc document 注释 注釋
diagram mermaid flowchart uml plantuml
plan roadmap todo checklist milestone phase 计划 計划
spec specification requirement prd 需求
blog post article essay draft cms mdx contentful ghost hugo jekyll 文章
wording copy tone phrasing prose spelling typo proofread grammar wordy verbose concise
slide presentation deck pptx powerpoint
license copyright attribution licence gpl mit
emoji emoticon
react jsx tsx component hook useeffect usestate prop rerender 组件 組件
nextjs ssr hydration prerender
vue nuxt svelte angular astro
redux zustand pinia mobx vuex store statemanagement jotai recoil 状态
django flask fastapi uvicorn gunicorn
css style styling stylesheet tailwind scss sass classname restyle postcss styled 样式 樣式
shadcn mui antd bootstrap chakra radix daisyui
color colour palette theme dark light hex contrast darkmode 颜色 主题 顏色 主題
red green blue yellow orange purple gray grey black white color
font typography typeface bold italic heading serif 字体 字體
layout grid flex flexbox align center column 布局 对齐 佈局 對齊
margin padding spacing gap whitespace indent 间距 間距
width height size resize wide narrow tall bigger smaller 宽度 高度 寬度
overflow clip truncate cutoff wrap ellipsis
scroll scrollbar sticky 滚动 滾動
overlap overlay zindex behind layer 遮挡 遮擋
border shadow radius rounded outline 边框 邊框
responsive breakpoint viewport mobile
animation animate transition fade motion easing 动画 動畫
flicker flash jitter jump blink glitch 闪烁 閃烁
modal dialog popup popover drawer overlay 弹窗 彈窗
menu navbar nav sidebar header footer toolbar tab 菜单 导航 菜單 導航
button btn click tap press cta 按钮 点击 点擊
form input field textarea checkbox submit formik 表单 输入 表單 輸入
dropdown select picker combobox autocomplete 下拉
tooltip hover hint 提示
card tile panel widget 卡片
page screen view 页面 画面 頁面 畫面
homepage landing hero banner 首页 首頁
dashboard admin panel 后台 後台
loading spinner skeleton loader progress 加载 加載
hide visible invisible visibility show 隐藏 隱藏
drag drop draggable swipe gesture 拖拽
keyboard shortcut hotkey keybinding keypress 快捷
accessibility a11y aria screenreader focus wcag contrast outline accessible alt
icon svg logo favicon lucide fontawesome heroicons glyph 图标 圖标
image photo picture thumbnail png jpg jpeg webp screenshot avatar img gif imagemagick pillow exif crop blurry
  图片 画像 圖片 畫像
video mp4 ffmpeg playback player clip subtitle codec h264 hevc transcode webm mov fps youtube footage 视频
  動画 視頻 動畫
audio sound music voice mp3 wav microphone mic volume daw vst midi sampler speaker 音频 声音 音声 音頻 聲音
  音聲
speech tts transcribe transcription whisper voice 语音 語音
camera webcam capture 相机 相機
chart graph plot axis legend matplotlib plotly d3 visualization recharts chartjs ggplot seaborn histogram
  vega echarts visualize 图表 圖表
map gps geolocation latitude longitude coordinate marker geocode geocoding mapbox leaflet maplibre geojson
  gis postgis address 地图 地圖
browser chrome firefox safari chromium webkit 浏览 浏覽
extension plugin addon manifest contentscript 插件
editor ide vscode cursor vim neovim intellij jetbrains
figma mockup wireframe design 设计 設計
template boilerplate scaffold starter 模板
game player level enemy sprite gameplay npc savegame boss hud 游戏 游戲
multiplayer lobby matchmaking netcode peer authoritative
unity godot unreal scene prefab
render shader webgl opengl mesh texture threejs canvas 渲染
physics collision collider velocity gravity bullet projectile rigidbody raycast hitbox
llm gpt openai claude anthropic gemini ollama deepseek model ai chatgpt sonnet opus haiku llama mistral qwen
  openrouter langchain 模型
prompt instruction llm systemprompt summarize summarizer hallucinate
agent subagent mcp assistant
embedding vector rag retrieval chunk semantic embed pgvector pinecone faiss chroma qdrant 向量
train training finetune epoch checkpoint loss dataset overfit hyperparameter lora weights gradient 训练 訓練
pytorch torch tensorflow keras jax tensor sklearn scikit huggingface transformers onnx xgboost safetensors
eval evaluation accuracy score metric benchmark evaluate overfit validation val f1 评估 評估
pandas dataframe numpy notebook jupyter polars parquet ipynb colab
firmware arduino esp32 microcontroller stm32 flash serial gpio bootloader ota uart i2c spi rtos embedded mcu
  board
bluetooth ble wifi usb device pairing zigbee 设备 設備
blockchain solidity wallet ethereum solana web3 onchain smartcontract evm nft hardhat foundry
trade trading stock ticker portfolio backtest 交易
azure entra aks bicep
install installation brew homebrew apt nix winget chocolatey sudo
publish npm pypi registry crates artifactory
signing notarize codesign gatekeeper keystore provisioning
bill budget cost expensive cheap paid freetier pricing
scale scaling replica autoscale capacity loadtest
compress compression gzip zip tar brotli minify shrink smaller
password passkey bcrypt argon2 2fa mfa totp otp twofactor authenticator
airflow dag dagster prefect etl backfill pipeline orchestration
dbt snowflake bigquery redshift warehouse databricks spark hive duckdb clickhouse parquet
report dashboard kpi metabase tableau looker powerbi
revenue mrr arr churn sales profit
accounting accountant ledger invoice tax vat bookkeeping quickbooks xero
crm salesforce hubspot lead contact
experiment mlflow wandb tensorboard ablation
random seed deterministic reproducible rng shuffle
latex tex bibtex biblatex overleaf paper thesis citation manuscript
statistics regression variance median average mean percentile outlier
ocr opencv yolo detection segmentation tesseract
sprite texture pixelart tileset atlas asset spritesheet
blender gltf glb fbx mesh rig 3d
vr xr oculus headset visionos
sensor temperature humidity calibrate calibration accelerometer imu adc
battery power voltage sleep drain charge
mqtt iot broker homeassistant zigbee
raspberry raspberrypi rpi sdcard gpio
robot ros lidar urdf servo motor odometry slam
offline pwa serviceworker
html dom markup template jinja handlebars
brand branding logo tagline marketing landing
rule convention guideline styleguide standard
breaking deprecate deprecation compatibility compatible semver
audit history auditlog trail
batch bulk chunk
limit cap maximum max exceed quota ceiling
large big huge size mb gb kb oversized
count total sum aggregate tally
copy clipboard paste
undo redo history
chat conversation message thread
comment reply mention
share invite collaborator
tag label category
table grid row column datagrid
wizard stepper onboarding walkthrough
carousel slider gallery slideshow
print printer printing
qr barcode scanner scan
""".replace("\n  ", " ")
_LINE_END = "\n"
_SPACED = TABLE.replace(_LINE_END, f" {_LINE_END} ")
