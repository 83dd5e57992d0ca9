foldpost_library(work_pages issuing)
foldpost_embed(work_pages work_server/pages/budget_page.hpp work_templates budgets.html)
