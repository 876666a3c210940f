"""The topics of software work, by which a prompt finds a memory that says the same thing in other words.

Each line of the table is a topic: words that people put in place of each other, or a kind of tool with its usual
names. Words are compared by their stems, so one form is enough, and an irregular verb needs its base form. A
Chinese or Japanese word must have two characters. Every index is rebuilt when the table changes.
"""

from functools import lru_cache

from gitmem.terms import stem


@lru_cache(maxsize=8192)
def topics_of(term: str) -> tuple[str, ...]:
    """Return the topics that have a word with this stem. Each is named by a term that no text gives."""
    # Stemming the whole table would slow the prompt hook, so only the words that begin alike are stemmed.
    start = " " + (term[:-1] if len(term) > (2 if term.endswith("i") else 3) else term)
    found = []
    at = _SPACED.find(start) if len(start) > 2 else -1
    while at >= 0:
        if stem(_SPACED[at + 1 : _SPACED.index(" ", at + 1)]) == term:
            found.append(f"§{_SPACED.rindex(_LINE_END, 0, at)}")
        at = _SPACED.find(start, at + 1)
    return tuple(dict.fromkeys(found))


def characters_of(term: str) -> list[str]:
    """Return the Chinese characters of a term, named as topics are. Words that share one are often related."""
    return [f"§{character}" for character in term if "\u4e00" <= character <= "\u9fff"]


TABLE = """
deploy redeploy deployment ship rollout release publish golive 部署 上线 发布 上線 發佈
deploy hosting vercel netlify heroku cloudflare railway amplify flyio
production prod live 生产 线上 本番 線上
environment env staging qa uat sandbox preview prod production 环境 環境
env dotenv envvar environment variable 变量 變量
ci pipeline workflow gha jenkins circleci travis buildkite runner
docker dockerfile container compose podman devcontainer 容器 镜像 鏡像
kubernetes k8s kubectl helm pod cluster ingress namespace 集群
terraform pulumi cloudformation cdk ansible infra infrastructure provision iac bicep
aws amazon s3 ec2 lambda iam cloudfront rds ecs dynamodb
gcp gcloud firebase firestore bigquery
bucket s3 blob storage minio r2 存储 存儲
serverless lambda edge coldstart
nginx apache caddy traefik proxy gateway 代理 网关 網關
dns domain subdomain hostname cname 域名
ssl tls https certificate cert letsencrypt 证书 證書
port localhost listen eaddrinuse 端口
ssh remote vps vm droplet bastion 远程 遠程
server backend api 后端 服务 後端 服務
frontend client ui webapp 前端
daemon systemd systemctl launchd pm2 supervisor
start launch boot startup spin 启动 起動 啟動
restart reboot relaunch reload 重启 重啟
stop kill shutdown terminate quit exit 停止
cron crontab schedule scheduler nightly periodic daily hourly 定时 定時
queue worker job celery sidekiq bullmq rabbitmq kafka sqs broker consumer 队列 隊列
backup snapshot dump restore 备份 備份
rollback revert undo downgrade 回滚 回滾
monitor metric alert grafana prometheus datadog sentry telemetry observability tracing 监控 監控
log logger logging println stdout stderr verbose print 日志
debug debugger breakpoint troubleshoot diagnose 调试 調試
git commit push branch rebase merge stash squash 提交 分支
pr github gh gitlab mr reviewer
issue ticket jira backlog story epic
hook precommit husky lefthook
gitignore ignored untracked tracked
version semver bump changelog release tag 版本
upgrade bump outdated latest newer pin downgrade 升级 升級
dependency dep package library lib install requirements lockfile 依赖 安装 依賴 安裝
npm pnpm yarn bun npx package node
pip uv poetry conda pipenv venv virtualenv pyproject
python py python3 pip pytest venv
node nodejs nvm javascript js
typescript ts tsc tsx tsconfig
type typing typecheck mypy pyright tsc annotation 类型 類型
rust cargo crate clippy rustc
golang goroutine gomod
java jvm jdk maven gradle kotlin spring
dotnet csharp nuget csproj msbuild blazor
cplusplus cpp cmake gcc clang makefile linker
ruby rails gem bundler rspec
php laravel composer symfony artisan wordpress
swift swiftui xcode ios iphone ipad cocoapods testflight
android apk gradle kotlin adb emulator
flutter dart expo capacitor
mobile phone iphone android ios tablet responsive 手机 移动 手機 移動
desktop electron tauri
windows powershell wsl win32 exe cmd
mac macos osx macbook homebrew brew darwin
linux ubuntu debian apt fedora
shell bash zsh sh powershell terminal script 脚本 终端 腳本 終端
cli command flag argument arg subcommand option 命令
build compile compiler bundle rebuild transpile 构建 编译 打包 構建 編譯
webpack vite rollup esbuild bundler turbopack babel
monorepo workspace turborepo nx lerna
lint linter eslint ruff flake8 pylint clippy biome rubocop
formatter prettier indent whitespace formatting gofmt
test spec pytest jest vitest mocha junit unittest rspec coverage tdd 测试 測試
e2e playwright cypress selenium puppeteer headless
mock stub fake fixture dummy placeholder hardcode 模拟
flaky intermittent random sporadic occasionally race
assert assertion expect
benchmark profile profiler perf performance 性能
slow sluggish lag laggy latency speed faster performance optimize bottleneck 优化 卡顿 優化
hang freeze stick stall unresponsive deadlock spinner forever 卡住 卡死
timeout deadline expire ttl 超时 超時
crash die panic segfault abort fatal 崩溃 闪退 閃退
error exception throw traceback stacktrace catch 报错 异常 報錯 異常
retry backoff reconnect resend 重试 重試
fallback degrade swallow silently
memory ram oom leak heap 内存 內存
disk storage space quota 磁盘 磁盤
gpu cuda vram nvidia mps 显存 顯存
thread concurrent parallel async await mutex lock race 并发 线程 异步 並發 線程 異步
cache stale invalidate memoize redis cached 缓存 緩存
refresh reload hmr hotreload 刷新
duplicate twice dupe dedupe idempotent double repeated 重复 重複
missing disappear vanish lose absent 丢失 消失 丟失
blank empty null undefined nil 空白
delete remove drop purge wipe erase prune cleanup 删除 削除 刪除
reset wipe clear reinitialize 重置 清空
rename naming name prefix suffix camelcase kebab 命名
refactor restructure reorganize extract split modularize 重构 重構
legacy deprecated obsolete old compatibility backward compat 兼容
database db sql postgres postgresql psql mysql sqlite mariadb supabase mongodb mongo 数据 數據
table column schema row field 字段
migration migrate schema alembic flyway prisma drizzle column 迁移 遷移
orm prisma drizzle sqlalchemy sequelize typeorm hibernate entity
query sql select join index 查询 查詢
seed fixture sample demo populate
transaction atomic rollback 事务 事務
id uuid identifier guid slug 编号 編号
save persist store localstorage indexeddb 保存
sync synchronize replicate offline conflict 同步
api endpoint route handler controller rest 接口
request http fetch axios curl response 请求 請求
graphql apollo resolver mutation
grpc protobuf proto rpc
openapi swagger codegen generated regenerate
websocket socket ws realtime sse streaming
network tcp udp packet connection connect disconnect 网络 连接 網络 連接
webhook callback 回调 回調
cors origin preflight csp
url link href path slug 链接 鏈接
route router routing navigate navigation redirect 路由 跳转 跳轉
404 notfound missing
401 403 unauthorized forbidden denied permission
429 throttle ratelimit quota limit 限流
500 502 503 504 outage
pagination paginate paging cursor offset 分页 分頁
json yaml yml toml xml serialize deserialize parse 解析
validate validation validator zod pydantic sanitize invalid 校验 验证 校驗 驗證
auth authentication authenticate login signin logout signup oauth sso session 登录 认证 登錄 認證
token jwt bearer cookie session 令牌
auth clerk auth0 cognito keycloak nextauth okta
signup register registration onboarding invite 注册 注冊
permission role admin rbac rls authorization privilege policy 权限 權限
secret credential password apikey key token vault 密码 密钥 密碼 密鑰
security vulnerability xss csrf injection cve audit 安全
encrypt decrypt hash crypto cipher signature 加密
privacy pii gdpr anonymize redact consent 隐私 隱私
user account profile member customer 用户 用戶
tenant organization org multitenant workspace 租户 租戶
payment pay stripe paypal checkout billing charge subscription invoice refund 支付 請求
price pricing cost fee amount money currency cent dollar 价格 金额 價格 金額
cart order checkout product shop inventory sku 订单 商品 訂單
email mail smtp inbox sendgrid resend mailgun newsletter 邮件 郵件
notification notify alert toast push reminder 通知
slack discord telegram whatsapp bot
sms twilio phone
analytics tracking posthog mixpanel pageview 统计 統計
seo sitemap meta crawler robots
scrape scraper crawl crawler spider 爬虫
date time timestamp timezone utc datetime dst 时间 日期 时区 時間 時區
calendar event appointment booking schedule 日历 日曆
translate translation i18n locale localization language multilingual 翻译 语言 翻訳 翻譯 語言
english chinese japanese korean spanish french german russian portuguese language 中文 英文
encoding utf8 unicode ascii garbled mojibake charset 乱码 编码 亂碼 編碼
regex regexp pattern wildcard glob 正则 正則
round rounding decimal precision float 精度
sort order ordering rank 排序
search filter lookup 搜索 筛选 検索 篩選
upload attachment multipart 上传 上傳
download export 下载 导出 下載 導出
import ingest etl loader 导入 導入
csv excel xlsx spreadsheet sheet tsv 表格
pdf docx print document
folder directory dir path subfolder 目录 路径 目錄 路徑
config configuration setting preference option 配置 设置 設定 設置
toggle flag switch enable disable 开关 開關
doc documentation readme markdown guide wiki manual 文档 文檔
comment docstring jsdoc javadoc 注释 注釋
diagram mermaid flowchart uml plantuml
plan roadmap todo checklist milestone phase 计划 計划
spec specification requirement prd 需求
blog post article essay draft 文章
wording copy tone phrasing prose
slide presentation deck pptx powerpoint
license copyright attribution
emoji emoticon
react jsx tsx component hook useeffect usestate prop 组件 組件
nextjs ssr hydration prerender
vue nuxt svelte angular astro
redux zustand pinia mobx vuex 状态
django flask fastapi uvicorn gunicorn
css style styling stylesheet tailwind scss sass classname 样式 樣式
shadcn mui antd bootstrap chakra radix daisyui
color colour palette theme dark light hex contrast 颜色 主题 顏色 主題
red green blue yellow orange purple gray grey black white color
font typography typeface bold italic 字体 字體
layout grid flex flexbox align center column 布局 对齐 佈局 對齊
margin padding spacing gap whitespace 间距 間距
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
form input field textarea checkbox submit 表单 输入 表單 輸入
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
accessibility a11y aria screenreader focus
icon svg logo favicon lucide 图标 圖标
image photo picture thumbnail png jpg jpeg webp screenshot avatar 图片 画像 圖片 畫像
video mp4 ffmpeg playback player clip subtitle 视频 動画 視頻 動畫
audio sound music voice mp3 wav microphone mic volume 音频 声音 音声 音頻 聲音 音聲
speech tts transcribe transcription whisper voice 语音 語音
camera webcam capture 相机 相機
chart graph plot axis legend matplotlib plotly d3 visualization 图表 圖表
map gps geolocation latitude longitude coordinate marker 地图 地圖
browser chrome firefox safari chromium webkit 浏览 浏覽
extension plugin addon 插件
editor ide vscode cursor vim neovim intellij jetbrains
figma mockup wireframe design 设计 設計
template boilerplate scaffold starter 模板
game player level enemy sprite gameplay 游戏 游戲
multiplayer lobby matchmaking netcode peer
unity godot unreal scene prefab
render shader webgl opengl mesh texture threejs canvas 渲染
physics collision collider velocity gravity
llm gpt openai claude anthropic gemini ollama deepseek model ai 模型
prompt instruction llm
agent subagent mcp assistant
embedding vector rag retrieval chunk semantic 向量
train training finetune epoch checkpoint loss dataset 训练 訓練
pytorch torch tensorflow keras jax tensor
eval evaluation accuracy score metric benchmark 评估 評估
pandas dataframe numpy notebook jupyter polars parquet
firmware arduino esp32 microcontroller stm32 flash serial gpio
bluetooth ble wifi usb device 设备 設備
blockchain solidity wallet ethereum solana web3 onchain
trade trading stock ticker portfolio backtest 交易
"""
_LINE_END = "\n"
_SPACED = TABLE.replace(_LINE_END, f" {_LINE_END} ")
