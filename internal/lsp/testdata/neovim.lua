-- Edits the sample project through Neovim's own commands. An error makes Neovim exit with 1.

---@param what string
---@param condition fun(): any
local function await(what, condition)
  assert(vim.wait(60000, function() return condition() and true or false end, 5), "waited in vain for " .. what)
end

---@param got any
---@param want any
local function expect(got, want)
  assert(vim.deep_equal(got, want), ("got %s, want %s"):format(vim.inspect(got), vim.inspect(want)))
end

---@param name string
local function open(name)
  vim.cmd.edit(name)
  await("the server", function() return #vim.lsp.get_clients({ bufnr = 0, name = "flow" }) == 1 end)
end

---Puts the cursor at a match in the file.
---@param pattern string
local function go(pattern)
  vim.cmd("1")
  assert(vim.fn.search(pattern, "c") > 0, "there is no " .. pattern)
end

---@param buffer integer
---@return string
local function text(buffer) return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n") end

open("main.hcl")

-- A mistake after characters of several widths is underlined at the right bytes, before any save.
vim.cmd([[%s/build\.text/build.txet/]])
await("a diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
local mistake = vim.diagnostic.get(0)[1]
expect(vim.api.nvim_buf_get_text(0, mistake.lnum, mistake.col, mistake.end_lnum, mistake.end_col, {}), { ".txet" })
vim.cmd([[%s/build\.txet/build.text/]])
await("the diagnostic to go", function() return #vim.diagnostic.get(0) == 0 end)

-- Completion works in a line that does not parse.
go([[accept   =]])
local line = vim.api.nvim_get_current_line()
vim.o.virtualedit = "onemore"
vim.api.nvim_set_current_line([[  accept = "😀" != stage.review.output.]])
vim.fn.cursor(0, vim.fn.col("$"))
local client = vim.lsp.get_clients({ name = "flow" })[1]
local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
local buffer = vim.api.nvim_get_current_buf()
local items = assert(client:request_sync("textDocument/completion", params, 60000, buffer)).result
expect(vim.tbl_map(function(item) return item.label end, items), { "verdict", "findings" })
vim.lsp.util.apply_text_edits({ items[1].textEdit }, buffer, client.offset_encoding)
expect(vim.api.nvim_get_current_line(), [[  accept = "😀" != stage.review.output.verdict]])
vim.api.nvim_set_current_line(line)

go([[😀.*build\.\zstext]])
vim.lsp.buf.hover()
await("the hover", function() return vim.b.lsp_floating_preview end)
assert(text(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)):find("text: string", 1, true))
vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)

go([[😀.*stage\.\zsbuild]])
vim.lsp.buf.definition()
await("the stage", function() return vim.api.nvim_get_current_line() == 'agent "build" {' end)
go([[prompts/build]])
vim.lsp.buf.definition()
await("the prompt", function() return vim.fn.expand("%:t") == "build.md" end)
open("main.hcl")

local outline
vim.lsp.buf.document_symbol({ on_list = function(list) outline = list.items end })
await("the outline", function() return outline end)
assert(outline[#outline].text:find("tidy", 1, true))

-- The rename reaches the tests, which are not open. The Go test then runs them.
go([[😀.*stage\.\zsbuild]])
vim.lsp.buf.rename("bäuen")
await("the rename", function() return text(0):find("😀 é ${stage.bäuen.text}", 1, true) end)

local tidy = text(0)
vim.cmd([[%s/^  access  = /access=/]])
vim.lsp.buf.format({ timeout_ms = 60000 })
expect(text(0), tidy)
vim.cmd("wall")

open("main.test.hcl")
vim.cmd([[%s/mock "ship"/mock "shop"/]])
await("a diagnostic in the tests", function()
  local all = vim.diagnostic.get(0)
  return #all == 1 and all[1].message:find('There is no stage at "shop"', 1, true)
end)
