rawset(_G, "STARTED", rawget(_G, "STARTED") .. " " .. ngx.get_phase())
