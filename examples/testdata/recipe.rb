require "active_record"

class ApplicationRecord < ActiveRecord::Base
  self.abstract_class = true
end

class Order < ApplicationRecord; end

ActiveRecord::Base.establish_connection(ENV.fetch("DATABASE_URL"))

# RECIPE

# Rails turns the query cache on for each request.
Order.cache do
  Order.transaction do
    ids = Array.new(2) { Outbox.emit("same", {}) }
    abort "the query cache swallowed an event" if ids.uniq.size != 2
    raise ActiveRecord::Rollback
  end
end
